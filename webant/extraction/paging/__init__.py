"""Finds a document's next page, for auto="next". `next_page.py` weighs the signs that the other modules read."""
