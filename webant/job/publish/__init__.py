"""From committed records to the rows of each target."""
