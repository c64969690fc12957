"""Built-in rules, installed as webant.rules."""
