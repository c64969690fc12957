"""Full-text search over the index and the records."""
