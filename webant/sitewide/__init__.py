"""What a run makes of a whole site: its index, search, mirror, link check and link catalogue."""
