"""What each coded crawler reads from a page, and which links it follows. They all take: JOB SITE OUTPUT."""

import os
import sys

# Cookie handling would otherwise download the public suffix list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
JOB, SITE, OUTPUT = sys.argv[1:]
START = f"{SITE}list/0.html" if JOB == "shop" else SITE
CONCURRENCY = 32
LINKS = "a.item, a.page" if JOB == "shop" else "a[href*='.html']"


def has_links(url):
    return "/item/" not in url or JOB != "shop"


def records(url, page):
    if JOB != "shop":
        text = page.xpath("//body//text()[not(parent::script or parent::style)]").getall()
        yield {"url": url, "title": page.css("title::text").get(), "text": " ".join(" ".join(text).split())}
    elif "/item/" in url:
        yield {
            "code": page.css(".code::text").get(),
            "name": page.css("h1::text").get(),
            "price": float(page.css(".price::text").get()[1:]),
            "text": " ".join(page.css(".text ::text").getall()),
            "facts": [
                {"label": row.css("th::text").get(), "text": row.css("td::text").get()} for row in page.css(".facts tr")
            ],
        }
