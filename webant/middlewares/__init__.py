"""Downloader middlewares, one behaviour to a file."""
