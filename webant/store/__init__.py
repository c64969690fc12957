"""The job's own database: runs, visits and records."""
