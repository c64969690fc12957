"""What a rule would touch, for whoever must trust it."""
