"""Sorts external links into categories by their context."""
