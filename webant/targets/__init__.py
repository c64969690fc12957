"""Drivers that publish records."""
