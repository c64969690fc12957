"""Scrapy commands that webant replaces."""
