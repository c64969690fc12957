"""Loading pages in Chromium."""
