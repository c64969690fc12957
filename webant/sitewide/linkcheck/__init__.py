"""The report of broken links."""
