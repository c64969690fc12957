"""Processes that make visits for the one that holds the run."""
