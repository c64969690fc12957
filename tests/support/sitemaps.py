"""Short ways to write a Web Scraper sitemap, and to read a page with its rule."""

import json

from tests.support.rules import NOW, URL
from webant.authoring.importing.converting import import_sitemap
from webant.extraction.documents import Document
from webant.extraction.extract import extract
from webant.extraction.plan import Plan
from webant.language.reader import read_rule


def one(kind, id, selector="", parents="_root", **keys):
    parents = parents if isinstance(parents, list) else [parents]
    return {
        "id": id,
        "type": f"Selector{kind}",
        "parentSelectors": parents,
        "selector": selector,
        "multiple": False,
    } | keys


def many(*arguments, **keys):
    return one(*arguments, multiple=True, **keys)


def columns(*headers):
    return [{"header": header, "name": header, "extract": True} for header in headers]


def sitemap(*selectors, start=URL, **keys):
    whole = {"_id": "shop", "startUrl": start, "selectors": selectors} | keys
    return json.dumps(whole, ensure_ascii=False).encode()


def imported(*selectors, **keys):
    return import_sitemap(sitemap(*selectors, **keys))


def said(*selectors, **keys):
    return "\n".join(map(str, imported(*selectors, **keys).notes))


def extracted(body, *selectors):
    plan = Plan(read_rule(imported(*selectors).rule), {}, NOW)
    try:
        next(extract(plan.pages["start"], Document(URL, body.encode(), "text/html; charset=utf-8"), plan.names))
    except StopIteration as done:
        return done.value


def rows(body, *selectors):
    """What the start page gives, each row as its values in the order of the columns. Nothing may be reported."""
    rule, found = read_rule(imported(*selectors).rule), extracted(body, *selectors)
    assert not found.problems
    return [
        tuple(one.value.value(record.fields) if one.value else record.fields.get(one.name) for one in rule.publishes[0].columns)
        for record in found.records
    ]  # fmt: skip
