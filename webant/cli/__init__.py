"""The webant command."""
