"""Sorts, filters and hands out the records of a job, which may be running."""
