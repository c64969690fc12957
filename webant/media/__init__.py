"""Reads MP3 and PDF files, and tells what kind a file is."""
