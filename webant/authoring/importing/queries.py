"""A selector as steps, written as CSS where that can say it and as XPath where it cannot."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from webant.language.css import compile_css
from webant.language.faults import Invalid
from webant.language.paths import check_xpath
from webant.reasons import Reason

_MOST_PARTS = 200
_AXES = {" ": "//", ">": "/", "~": "/following-sibling::", "+": "/following-sibling::*[1]/self::"}


class Part(NamedTuple):
    """One test of an element. A form that cannot say it is None."""

    css: str | None
    xpath: str | None
    is_place: bool = False
    """Whether it counts among all that the selector has matched so far."""


class Step(NamedTuple):
    join: str
    """Its combinator. The scope itself has none."""
    tag: str
    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Query:
    chains: tuple[tuple[Step, ...], ...]
    is_in_element: bool = False

    @classmethod
    def of_scope(cls) -> "Query":
        return cls(((Step("", "*", ()),),))

    @property
    def is_scope(self) -> bool:
        return self.chains == self.of_scope().chains

    @property
    def is_one(self) -> bool:
        """Whether it can match one element at most."""
        return self.is_scope or (len(self.chains) == 1 and _is_unique(self.chains[0][-1]))

    @property
    def tags(self) -> set[str]:
        return {chain[-1].tag for chain in self.chains}

    @property
    def css(self) -> str | None:
        return joined(", ", [_css(chain, self.is_in_element) for chain in self.chains])

    @property
    def xpath(self) -> str | None:
        return joined(" | ", [path_of(chain) for chain in self.chains])

    @property
    def attributes(self) -> dict[str, str | None]:
        """Those of a filter that selects this. Web Scraper takes the parts between commas in their written order."""
        css = self.css
        ordered = {"ordered": "true"} if len(self.chains) > 1 else {}
        return {"css": css, **ordered} if css else {"xpath": self.xpath, **ordered}

    def first(self) -> "Query":
        """Only its first match, or this query again where XPath cannot say that."""
        if self.is_one or not self.xpath:
            return self
        # Parts that `then` has put under one element set out from there.
        shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*self.chains, strict=False))
        count = max((at for at, steps in enumerate(shared, 1) if _is_unique(steps[0])), default=0)
        start, rests = path_of(self.chains[0][:count]), [chain[count:] for chain in self.chains]
        paths = []
        for number, rest in enumerate(rests):
            earlier = joined(" | ", list(map(path_of, rests[:number])))
            paths.append(
                path_of(rest, f"{start}/self::*[not({earlier})]".removeprefix("./") if earlier else start or ".")
            )
        return Query(((Step("", f"({joined(' | ', paths)})[1]", (Part(None, ""),)),),))

    def then(self, inner: "Query") -> "Query":
        """The matches of `inner` within those of this one. Raises Invalid."""
        if self.is_scope or inner.is_scope:
            return replace(inner, is_in_element=self.is_in_element) if self.is_scope else self
        chains = tuple(outer + chain for outer in self.chains for chain in inner.chains)
        return checked(replace(self, chains=chains))


def xpath_text(text: str) -> str:
    if "'" in text and '"' in text:
        return "concat('" + text.replace("'", "', \"'\", '") + "')"
    return f'"{text}"' if "'" in text else f"'{text}'"


def checked(query: Query) -> Query:
    if sum(1 + len(step.parts) for chain in query.chains for step in chain) > _MOST_PARTS:
        raise Invalid(Reason("import.too_many_parts", most_parts=_MOST_PARTS))
    css, xpath = query.css, query.xpath
    if not (css or xpath):
        raise Invalid(Reason("import.mixed_selector"))
    if css:
        compile_css(css)
    if xpath:
        check_xpath(xpath)
    return query


def _is_unique(step: Step) -> bool:
    last = step.parts[-1] if step.parts else Part(None, None)
    is_one = last.is_place and "position" not in (last.xpath or "")
    return is_one or step.tag in ("body", "head") or step.tag.startswith("(")


def joined(separator: str, pieces: list[str | None]) -> str | None:
    return None if None in pieces else separator.join(filter(None, pieces))


def _css(chain: tuple[Step, ...], is_in_element: bool) -> str | None:
    pieces: list[str | None] = [":scope" if is_in_element and len(chain) > 1 and chain[0].join == " " else ""]
    for step in chain:
        tests = joined("", [part.css for part in step.parts])
        if tests is None or (not step.join and step is not chain[0]):
            return None
        tag = ":scope" if not step.join else "" if tests and step.tag == "*" else step.tag
        pieces += (step.join.strip(), tag + tests)
    return joined(" ", pieces)


def path_of(chain: tuple[Step, ...], path: str = ".") -> str | None:
    for step in chain:
        if step.tag.startswith("("):
            path = step.tag
            continue
        name = step.tag.replace("\\", "")
        tag = name if re.fullmatch(r"\*|[a-z][a-z\d_-]*", name) else f"*[name()={xpath_text(name)}]"
        path += _AXES[step.join] + tag if step.join else "/self::*" * bool(step.parts)
        for part in step.parts:
            if part.xpath is None:
                return None
            path = f"({path})[{part.xpath}]" if part.is_place else f"{path}[{part.xpath}]"
    return path
