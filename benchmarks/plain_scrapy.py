"""The same job as shop.RULE, coded as an ordinary Scrapy spider. Run with: scrapy runspider."""

from typing import ClassVar

import scrapy


class Shop(scrapy.Spider):
    name = "shop"
    custom_settings: ClassVar = {
        "LOG_LEVEL": "ERROR",
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        yield scrapy.Request(f"{self.site}list/0.html")

    def parse(self, response):
        yield from response.follow_all(css="a.item", callback=self.item)
        yield from response.follow_all(css="a.page")

    def item(self, response):
        yield {
            "code": response.css(".code::text").get(),
            "name": response.css("h1::text").get(),
            "price": float(response.css(".price::text").get()[1:]),
            "text": " ".join(response.css(".text ::text").getall()),
            "facts": [
                {"label": row.css("th::text").get(), "text": row.css("td::text").get()}
                for row in response.css(".facts tr")
            ],
        }
