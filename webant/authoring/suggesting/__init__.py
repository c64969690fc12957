"""Drafts a rule from a page. `drafting.propose` gives a typed draft, and `verification.finish` its checked text."""
