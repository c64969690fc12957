"""Random redesigns of HTML pages, and a repair that needs no crawler."""

import asyncio
import random
import re
from urllib.parse import urljoin

from lxml import html

from webant.authoring.repair.repair import repair
from webant.authoring.repair.today import trial_for
from webant.authoring.saved_pages.recorder import Recorder
from webant.authoring.trial import Trial
from webant.extraction.documents import Document
from webant.extraction.needs import Lack, Saved
from webant.job.inputs.options import Options
from webant.job.policy.read_limits import read_page
from webant.language.reader import read_rule

SITE = "https://shop.example/"
TYPE = "text/html; charset=utf-8"
STEPS = ("rename", "wrap", "retag", "unlabel", "banner", "spans", "swap_columns", "drop_rel")


def redesigned(pages, seed, steps=None):
    """The same changes to each page, as a new template makes them."""
    chance = random.Random(seed)
    steps = steps or ["rename", *chance.sample(STEPS[1:], chance.randint(1, 5))]
    return {path: _redesign(text, seed, steps) for path, text in pages.items()}


def _redesign(text, seed, steps):
    root = html.document_fromstring(text.decode() if isinstance(text, bytes) else text)

    def dice(*about):
        return random.Random(repr((seed, *about)))

    def kind(node):
        return node.tag, (node.get("class") or "").partition(" ")[0]

    style = dice().choice(["x{hash}", "c-{name}", "css-{hash}", "{word}", "{name}_v2"])
    for node in list(root.body.iterdescendants("*")):
        its = kind(node)
        if (
            "wrap" in steps
            and node.tag in ("p", "h1", "h2", "h3", "article", "table", "ul")
            and dice("wrap", its).random() < 0.6
        ):
            tail, node.tail = node.tail, None
            node.addprevious(wrapper := html.Element("div", {"class": dice(its).choice(["box", "row", "block"])}))
            wrapper.append(node)
            wrapper.tail = tail
        if (
            "spans" in steps
            and node.text
            and not len(node)
            and node.tag in ("p", "td", "h1", "a")
            and dice("span", its).random() < 0.5
        ):
            node.append(inner := html.Element("span"))
            inner.text, node.text = node.text, None
        if "retag" in steps and dice("tag", its).random() < 0.6:
            node.tag = {"p": "div", "article": "section", "h2": "h3", "h3": "h4", "h1": "h2", "main": "div"}.get(
                node.tag, node.tag
            )
        if "drop_rel" in steps and node.attrib.pop("rel", None):
            node.set("class", "onward")
        if "rename" in steps and (names := (node.get("class") or "").split()):
            fresh = [
                style.format(
                    name=name,
                    hash=f"{dice(name).getrandbits(24):06x}",
                    word="".join(dice(name).sample("bcdfgaeiou", 6)),
                )
                for name in names[:1]
            ]
            node.set("class", " ".join(fresh + names[1:]))
    for table in list(root.iter("table")):
        rows = list(table.iter("tr"))
        if all([cell.tag for cell in row] == ["th", "td"] for row in rows):
            for row in rows if "unlabel" in steps else ():
                table.tag, row.tag, row[0].tag, row[1].tag = "div", "div", "span", "span"
        elif "swap_columns" in steps:
            for row in rows:
                row.append(row[0])
    if "banner" in steps:
        banner = '<div class="promo"><p>Free delivery over <b>£30.00</b></p><p>Only 3 days left</p><a href="/offers">Offers</a></div>'
        root.body.insert(0, html.fragment_fromstring(banner))
    return html.tostring(root, encoding="unicode", doctype="<!doctype html>")


def fetch_from(pages):
    async def fetch(needs):
        return [Saved(None) if need.place else _document(pages, need.ask.url, need.format) for need in needs]

    return fetch


def _document(pages, url, format):
    body = pages.get("/" + url.removeprefix(SITE))
    if body is None:
        return Lack("dead", "HTTP 404")
    return Document(url, body.encode() if isinstance(body, str) else body, TYPE, format=format)


def rule_of(body, start="list"):
    return (
        f'<rule version="1" name="t"><param name="site"/><start url="{{{{ site }}}}" page="{start}"/>\n{body}\n</rule>'
    )


def saved(text, pages, wanted):
    """`wanted` maps paths to the rule's pages."""

    async def save(path, name):
        trial = Trial(read_rule(text, needs_publish=False), urljoin(SITE, path), name, {"site": SITE}, Options())
        plan, recorder = trial.plan.pages[name], Recorder(trial)
        document = _document(pages, trial.url, plan.format)
        await read_page(plan, document, trial.plan.names, 0, recorder.through(fetch_from(pages)))
        return await recorder.saved(plan, document, trial.url, trial.plan.names)

    return [asyncio.run(save(*one)) for one in wanted.items()]


def repaired(text, before, today, wanted):
    pages = saved(text, before, wanted)
    trial = trial_for(read_rule(text.encode(), needs_publish=False), pages, {}, Options())
    return asyncio.run(repair(trial, pages, fetch_from(today), Recorder(trial)))


def crawled(source, pages):
    """The fields of every record that the rule finds, in no particular order."""
    trial = Trial(read_rule(source, needs_publish=False), SITE, None, {"site": SITE}, Options())

    async def crawl():
        waiting, found = [(SITE, trial.plan.rule.starts[0].page, {})], []
        for url, name, values in waiting:
            plan = trial.plan.pages[name]
            if isinstance(document := _document(pages, url, plan.format), Document):
                read = await read_page(plan, document, trial.plan.names | values, 0, fetch_from(pages))
                found += [one.fields for one in read.records]
                waiting += [
                    visit for one in read.links if (visit := (one.ask.url, one.page, one.values)) not in waiting
                ]
        return sorted(found, key=repr)

    return asyncio.run(crawl())


def with_new_prices(pages):
    def raised(text):
        return re.sub(r"£(\d+)\.", lambda found: f"£{int(found[1]) + 3}.", text)

    return {path: raised(text.decode() if isinstance(text, bytes) else text) for path, text in pages.items()}
