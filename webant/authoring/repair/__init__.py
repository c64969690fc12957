"""Mending a rule after a redesign."""
