"""Saving a rule's pages, and testing the rule on them."""
