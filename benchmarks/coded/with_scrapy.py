import jobs
import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor

links = LinkExtractor(allow=f"^{jobs.SITE}", restrict_css=jobs.LINKS)


class Coded(scrapy.Spider):
    name = "coded"
    start_urls = (jobs.START,)

    def parse(self, response):
        yield from jobs.records(response.url, response)
        if jobs.has_links(response.url):
            yield from response.follow_all(links.extract_links(response))


process = AsyncCrawlerProcess(
    {
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "CONCURRENT_REQUESTS": jobs.CONCURRENCY,
        "CONCURRENT_REQUESTS_PER_DOMAIN": jobs.CONCURRENCY,
        "FEEDS": {jobs.OUTPUT: {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Coded)
process.start()
