"""What a page's scripts hold about its product. They are read as loose object literals, since few are JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborNode

from webant.extraction.product.layout import agreement
from webant.extraction.product.stated import Stated

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TOKEN = re.compile(
    rf"""(?<![\w$])["']?(\w{{1,40}}+)["']?\s*+[:=]\s*+(?:({_STRING}|[\d.]++|true|false)|(?:\[\s*+)?(\{{))?|[{{}}]|{_STRING}"""
)
_OF_GOODS = r"(?:product|item|goods|article)?"
_KEYS = {
    "names": rf"{_OF_GOODS}(?:name|title)",
    "sale": r"(?:sales?|selling|final|current|special|shop|promo(?:tion)?)price",
    "prices": rf"{_OF_GOODS}price",
    "currencies": r"(?:price)?currency(?:code)?",
    "skus": rf"{_OF_GOODS}sku|goodssn|(?:product|item|article)(?:code|number|no)",
    "codes": r"(?:product|prod|ecommprod|item|goods|article|ad|listing)?id",
    "brands": rf"{_OF_GOODS}brand(?:name)?|vendor",
    "images": r"(?:main|featured)?image(?:url)?",
    "stocks": r"(?:is)?(?:available|instock)|availability|stockstatus",
}
_KEY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KEYS.items()))
_INNER = {"prices": ("value", "amount", "current", "formatted"), "brands": ("name",), "images": ("url", "src")}
_CURRENCY = re.compile(r"""[cC]urrency(?:_?[cC]ode)?\\?["']?\s?[:=]\s?(?:\{"active":)?\\?["']([A-Z]{3})\b""")
# 1999 is as often in cents as not, and a long fraction has been converted from another currency.
_DOUBTFUL = re.compile(r"\d{3,}|\W?\d+\.\d{5,}\W?")
_Members = dict[str, list[str]]


def in_scripts(root: LexborNode, titles: list[str], in_address: set[str]) -> Stated:
    """From the objects that bear the product's name, or a number that is in the page's address."""
    own: _Members = {}
    currencies = []
    for script in root.css("script:not([src])"):
        text = script.text()
        currencies += _CURRENCY.findall(text)
        if "ld+json" in script.attrs.sget("type") or not re.search("rice|sku|SKU|[iI][dD]\\W", text):
            continue
        for members in _objects(text.replace('\\"', '"') if 'rice\\"' in text else text):
            is_named = any(agreement(name, title) > 0.8 for name in members.get("names", [])[:2] for title in titles)
            if is_named or in_address.intersection(map(str.lower, members.get("codes", []) + members.get("skus", []))):
                for kind, values in members.items():
                    own.setdefault(kind, []).extend(values)
    own["prices"] = own.pop("sale", []) + own.get("prices", [])
    own.setdefault("currencies", currencies if len(set(currencies)) == 1 else [])
    own.pop("names", None)
    return Stated(**own, is_of_one=False)


def _objects(script: str) -> Iterator[_Members]:
    """The members that matter of each object, and last the script's own variables."""
    stack: list[tuple[str | None, _Members]] = [(None, {})]
    for token in _TOKEN.finditer(script):
        key = (token[1] or "").lower().replace("_", "")
        kind = found.lastgroup if key and (found := _KEY.fullmatch(key)) else None
        if token[3] or token[0] == "{":
            stack.append((kind, {}))
        elif token[0] == "}" and len(stack) > 1:
            if members := stack.pop()[1]:
                yield members
        elif token[2]:
            outer, members = stack[-1]
            if key in _INNER.get("prices" if outer == "sale" else outer or "", ()):
                kind, members = outer, stack[-2][1]
            is_doubtful = kind in ("sale", "prices") and _DOUBTFUL.fullmatch(token[2])
            if kind and not is_doubtful and (value := _unquoted(token[2])):
                members.setdefault(kind, []).append(value)
    yield stack[0][1]


def _unquoted(value: str) -> str:
    text = value[1:-1] if value[0] in "\"'" else value
    if "\\" in text:
        with suppress(ValueError):
            text = json.loads(f'"{text}"').encode(errors="ignore").decode()
    return text.strip()
