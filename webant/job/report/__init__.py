"""What a run did, and whether that is enough."""
