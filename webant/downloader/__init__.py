"""The HTTP download handler."""
