"""A small tea shop to try rules on."""
