"""Collect records from websites with short XML rules, on Scrapy."""

__version__ = "0.2.0"
