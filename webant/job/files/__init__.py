"""Bodies that lie on disk: telling them from pages, keeping secrets out of them, and storing them."""
