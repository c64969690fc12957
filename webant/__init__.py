"""Collect records from websites with short XML rules, on Scrapy."""

__version__ = "0.1.0"
