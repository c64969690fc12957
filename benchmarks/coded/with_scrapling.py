import json
import logging
from pathlib import Path

import jobs
from scrapling.spiders import LinkExtractor, Spider

links = LinkExtractor(allow=rf"^{jobs.SITE}.*\.html")


class Coded(Spider):
    name = "coded"
    start_urls = (jobs.START,)
    concurrent_requests = jobs.CONCURRENCY
    robots_txt_obey = True
    logging_level = logging.ERROR

    async def parse(self, response):
        for record in jobs.records(response.url, response) if response.status == 200 else ():
            yield record
        if response.status == 200 and jobs.has_links(response.url):
            shop = (link.attrib["href"] for link in response.css(jobs.LINKS))
            for url in shop if jobs.JOB == "shop" else links.extract(response):
                yield response.follow(url, callback=self.parse)

    async def on_scraped_item(self, item):
        print(json.dumps(item), file=output)
        return item


with Path(jobs.OUTPUT).open("w") as output:
    Coded().start(use_uvloop=True)
