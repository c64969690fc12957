"""The rule language: grammar, model, reading and checking. Pure."""
