"""Drivers that give a run its first documents."""
