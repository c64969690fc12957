"""The contract suites that every driver passes. They need pytest."""
