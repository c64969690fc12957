"""One run of a rule in a job folder, with no knowledge of Scrapy."""
