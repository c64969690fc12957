"""The Scrapy side, apart from what has one of Scrapy's own names: requests, scheduler, handlers, workers, browser."""
