"""Numbers, dates, URLs and their stored form. Pure."""
