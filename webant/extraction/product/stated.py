"""What a page tells programs about its product, in JSON-LD, microdata and meta tags."""

import html
import re
from dataclasses import dataclass, field
from typing import Any

from webant.extraction.article.declared import Declared
from webant.extraction.product.layout import Box, Layout, agreement
from webant.extraction.text import collapse

Thing = dict[str, Any]
_PRODUCT = re.compile(r"(?:^|[/:])(?:\w*Product(?:Group|Model)?|Vehicle|Car)/?$", re.IGNORECASE)
_STOCKED = re.compile(r"instock|limited|onlineonly|instoreonly|preorder|presale|backorder|madetoorder|^available|^true")
_GONE = re.compile(r"outofstock|soldout|discontinued|unavailable|notavailable|^oos$|^false")
_ENTITY = re.compile(r"&#?\w+;")
_UNFILLED = re.compile(r"|null|undefined|n/a|none|\$[a-z{].*|\{\{.*", re.IGNORECASE)
_MOST = 500


@dataclass(slots=True)
class Stated:
    """The texts that one source gives for each value, the likeliest first."""

    prices: list[str] = field(default_factory=list)
    currencies: list[str] = field(default_factory=list)
    skus: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    """Other numbers of the product: its id, its maker's number, and the SKUs of variants that were not asked for."""
    brands: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    stocks: list[str] = field(default_factory=list)
    is_of_one: bool = False
    """Whether it is not named otherwise than the page, and has more than a range of prices, as a category may."""

    @property
    def available(self) -> bool | None:
        """Whether any of its offers can be ordered."""
        said = [re.sub(r"[\s_-]", "", one.lower()) for one in self.stocks]
        if any(_STOCKED.search(one) and "notin" not in one for one in said):
            return True
        return False if any(map(_GONE.search, said)) else None


def in_meta_tags(declared: Declared) -> Stated:
    def meta(*names: str) -> list[str]:
        return declared.meta(*(f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product")))

    return Stated(
        prices=meta("sale_price:amount", "price:amount", "price")[:1],
        currencies=meta("sale_price:currency", "price:currency", "currency"),
        codes=meta("sku", "retailer_item_id", "retailer_part_no"),
        brands=meta("brand"),
        images=declared.meta("og:image", "og:image:url", "twitter:image"),
        stocks=meta("availability"),
    )


def products_in(things: list[Thing]) -> list[Thing]:
    """Those that stand alone, are a page's subject, or are the subject of an offer. Not the items of a list."""
    found = []
    for thing in things:
        for one in (thing, *_things(thing, "mainEntity"), *_things(thing, "object")):
            kinds = _texts(one, "@type")
            if any(map(_PRODUCT.search, kinds)) or ("offers" in one and not re.search("Organi|Store|Bus", str(kinds))):
                found.append(one)
            elif "price" in one or any(kind.endswith("Offer") for kind in kinds):
                found.append({**next(iter(_things(one, "itemOffered")), {}), "offers": one})
    return found[:_MOST]


def microdata(layout: Layout) -> list[Thing]:
    """In the form of JSON-LD. Properties outside any item make one of their own."""
    things: list[Thing] = [{}]
    items: dict[Box | None, Thing] = {None: things[0]}
    for box in layout.boxes:
        item = items[box] = items[box.parent]
        value: Thing | str | None = None
        names = box.get("itemprop").split()[:5]
        if "itemscope" in box.attributes or "itemtype" in box.attributes:
            value = items[box] = {"@type": box.get("itemtype")}
            if not (box.is_apart or (names and item is not things[0] and "Page" not in item["@type"])):
                things.append(value)
        for name in names if not box.is_apart else ():
            link = box.get("src") or box.get("href") if name in ("image", "availability", "url") else ""
            item.setdefault(name, []).append(value or box.get("content") or link or layout.text_of(box))
    return things


def of_this_page(products: list[Thing], titles: list[str], url: str, things: list[Thing]) -> Stated | None:
    """Of several products, those that are named as the page is. `things` are what an @id may refer to."""
    names = [next(iter(_texts(one, "name")), "") for one in products]
    agrees = {name: max((agreement(name, title) for title in titles), default=0) for name in names if name}
    least = max(0.5, *agrees.values()) if len(agrees) > 1 else 0
    own = [one for one, name in zip(products, names, strict=True) if not name or agrees[name] >= least]
    if not own:
        return None
    known = {one["@id"]: one for one in things if isinstance(one.get("@id"), str)}

    def members(holders: list[Thing], name: str) -> list[Thing]:
        found = (one for holder in holders for one in _things(holder, name))
        return [known.get(str(one.get("@id")), one) if len(one) == 1 else one for one in found][:_MOST]

    variants = members(own, "hasVariant")
    variants = [one for one in variants if _is_asked_for([one, *members([one], "offers")], url)] or variants
    offers = members(own + variants, "offers")
    offers += members(offers, "offers")
    offers = [one for one in offers if _is_asked_for([one], url)] or offers
    details = [one for one in members(offers, "priceSpecification") if not _is_former(one)]
    priced = offers + details + own
    skus, of_variants = _all(own, "sku"), list(dict.fromkeys(_all(variants + offers, "sku")))
    return Stated(
        prices=_all(priced, "price", "lowPrice"),
        currencies=_all(priced, "priceCurrency"),
        skus=skus or of_variants * (len(of_variants) == 1),
        codes=[one.removeprefix("sku:") for one in _all(own, "productID", "productGroupID", "mpn")] + of_variants[:1],
        brands=[
            text
            for name in ("brand", "manufacturer")
            for text in _all(own + variants, name) + _all(members(own + variants, name), "name")
        ],
        images=_all(own + variants, "image") or _all(members(own, "image"), "url", "contentUrl"),
        stocks=_all(offers + own, "availability") + _all(members(offers, "availability"), "@id"),
        is_of_one=max(agrees.values(), default=1) >= 0.5 and bool(skus or _all(priced, "price")),
    )


def _is_former(price: Thing) -> bool:
    return bool(re.search("List|Strike|SRP", str(price.get("priceType")))) or "validForMemberTier" in price


def _is_asked_for(things: list[Thing], url: str) -> bool:
    """Whether the page's address names this variant."""
    asked = set(re.split("[&#]", url.partition("?")[2])) - {""}
    queries = (set(one.partition("?")[2].split("&")) for one in _all(things, "url"))
    return any(query <= asked for query in queries) or any(
        one.endswith(f"={sku}") for sku in _all(things, "sku") for one in asked
    )


def _values(thing: Thing, name: str) -> list[Any]:
    value = thing.get(name, thing.get(name[0].upper() + name[1:]))
    return value[:_MOST] if isinstance(value, list) else [value]


def _things(thing: Thing, name: str) -> list[Thing]:
    return [one for one in _values(thing, name) if isinstance(one, dict)]


def _texts(thing: Thing, name: str) -> list[str]:
    values = _values(thing, name)
    texts = (
        collapse(_ENTITY.sub(lambda found: html.unescape(found[0]), str(one)))
        for one in values
        if not isinstance(one, dict | list | None)
    )
    return [text for text in texts if not _UNFILLED.fullmatch(text)]


def _all(things: list[Thing], *names: str) -> list[str]:
    return [text for name in names for thing in things for text in _texts(thing, name)]
