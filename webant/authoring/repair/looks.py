"""What an element is like, apart from the selector that found it, and how alike two elements are."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.names import label_of
from webant.authoring.selectors.paths import line_to, own_label
from webant.authoring.selectors.picks import Scope
from webant.authoring.selectors.regions import FORMER, STRUCK, is_in_aside
from webant.authoring.selectors.spots import UNSEEN
from webant.authoring.selectors.steps import HEADINGS, PASSING, ancestors, classes_of, name_step
from webant.extraction.cells import label
from webant.extraction.links import link_of
from webant.extraction.text import collapse
from webant.values import urls

_MOST_PIECES = 200
_MOST_AKIN = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[\u3400-\u9fff]+")
_SAYS_NOTHING = frozenset({"item", "wrap", "wrapper", "inner", "box", "text", "col", "row", "container", "value"})
_TELLING = re.compile(r"lang|rel|itemprop|property|name|role|aria-label|data-(?:test|field|label).*")
_PLAIN_TAGS = ("div", "span", "p", "td", "li", "b", "i", "font", "section")


class Outline:
    """The visible texts of a scope in order, and a Look for each of its elements."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.texts: list[str] = []
        self.looks: dict[int, Look] = {}
        waiting: list[LexborNode | Look] = list(reversed(scope.parts))
        while waiting:
            node = waiting.pop()
            if isinstance(node, Look):
                node.end = len(self.texts)
            elif node.is_text_node:
                self.texts += filter(None, [collapse(node.text_content or "")])
            elif node.is_element_node:
                look = self.looks[node.mem_id] = Look(node, self, len(self.texts))
                waiting += [look, *reversed([] if node.tag in UNSEEN else list(node.iter(include_text=True)))]

    def look(self, node: LexborNode) -> "Look":
        """Also for the scope itself, and for a node that a selector has found outside it."""
        if node.mem_id not in self.looks:
            inner = Scope(node, self.scope.document)
            if node.mem_id == self.scope.node.mem_id:
                whole = Look(next(one for one in inner.parts if one.is_element_node), self, 0)
                whole.end = len(self.texts)
                return whole
            return Outline(inner).look(node)
        return self.looks[node.mem_id]

    @cached_property
    def twins(self) -> dict[tuple[object, ...], list[int]]:
        """By signature, where each element that has it starts."""
        found = defaultdict(list)
        for look in self.looks.values():
            found[look.signature].append(look.start)
        return found

    @cached_property
    def tags(self) -> Counter[str]:
        return Counter(one.tag for one in self.looks.values())

    @cached_property
    def labels(self) -> set[str]:
        return {one.label for one in self.looks.values() if one.label}

    @cached_property
    def _by_trait(self) -> dict[object, list["Look"]]:
        found = defaultdict(list)
        for look in self.looks.values():
            for trait in look.traits:
                found[trait].append(look)
        return found

    def akin(self, other: "Look") -> list["Look"]:
        """Some of its elements that have the text, label, frame or a class of the other."""
        found = (one for trait in other.traits for one in self._by_trait.get(trait, [])[: _MOST_AKIN // 4])
        return list(islice(dict.fromkeys(found), _MOST_AKIN))


class Look:
    def __init__(self, node: LexborNode, outline: Outline, start: int) -> None:
        self.node, self.outline, self.start, self.end = node, outline, start, start
        self.tag = node.tag or ""

    @cached_property
    def pieces(self) -> list[str]:
        return self.outline.texts[self.start : min(self.end, self.start + _MOST_PIECES)]

    @cached_property
    def text(self) -> str:
        return " ".join(self.pieces)[:2000]

    @cached_property
    def squeezed(self) -> str:
        return self.text.replace(" ", "")

    @cached_property
    def frame(self) -> str:
        """A short text with its numbers masked, as in £#, or "" if it has none."""
        return _NUMBER.sub("#", self.squeezed) if len(self.text) < 80 and _NUMBER.search(self.text) else ""

    @cached_property
    def shape(self) -> str:
        return _shape(self.text)

    @cached_property
    def make(self) -> Counter[str]:
        return Counter(map(_shape, self.pieces))

    @cached_property
    def content(self) -> frozenset[str]:
        """What tells one row from another."""
        links = (link_of(one) for one in islice(self.node.traverse(), _MOST_PIECES) if one.tag in ("a", "img"))
        return frozenset(
            [*self.pieces, *(link.rstrip("/").rpartition("/")[0][-12:] + link[-24:] for link in links if link)]
        )

    @cached_property
    def label(self) -> str:
        """A table's row goes by the headers of its columns, in any order."""
        if self.tag == "tr" and (table := next(islice(ancestors(self.node), 1, None), None)) is not None:
            first = table.css_first("tr")
            heads = [label(one.text()) for one in first.css("th")] if first and not first.css_first("td") else []
            return " ".join(sorted(heads))
        return label(label_of(self.node, self.outline.scope) or own_label(self.node) or "")

    @cached_property
    def neighbours(self) -> tuple[str, str]:
        texts = self.outline.texts
        return texts[self.start - 1] if self.start else "", texts[self.end] if self.end < len(texts) else ""

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(one for one in classes_of(self.node) if name_step(one).cost != PASSING)

    @cached_property
    def words(self) -> frozenset[str]:
        """Of its names, and of those of wrappers that hold nothing else."""
        looks = (self.outline.looks.get(one.mem_id) for one in line_to(self.node, self.outline.scope)[:2])
        same = (one.node for one in looks if one and (one.start, one.end) == (self.start, self.end) and self.text)
        return _words_of([self.node, *same])

    @cached_property
    def words_above(self) -> frozenset[str]:
        return _words_of(list(islice(ancestors(self.node), 4)))

    @cached_property
    def marks(self) -> frozenset[tuple[str, str]]:
        return frozenset(
            (name, value) for name, value in self.node.attributes.items() if value and _TELLING.fullmatch(name)
        )

    @cached_property
    def address(self) -> str:
        """The form of its link, as in /tea/*.html or /*/?page."""
        link = link_of(self.node) if self.tag in ("a", "img", "area", "link") else None
        _, path, query = urls.split((link and self.outline.scope.document.resolve(link)) or "")
        first, *rest = path.strip("/").split("/")
        keys = sorted({pair.partition("=")[0] for pair in query.split("&")})
        return (
            f"{_NUMBER.sub('#', first) * bool(rest)} {len(rest)} {path.partition('.')[2][-5:]} {keys}" if path else ""
        )

    @cached_property
    def signature(self) -> tuple[object, ...]:
        """Equal for elements in the same markup."""
        line = [self.outline.looks.get(one.mem_id) for one in line_to(self.node, self.outline.scope)[:6]]
        return self.label, *((one.tag, one.classes) for one in (self, *line) if one)

    @cached_property
    def place(self) -> tuple[object, ...]:
        """Its markup, how many elements of the scope have that, and how many of them come before it."""
        twins = self.outline.twins.get(self.signature, [])
        return self.signature, len(twins), bisect_left(twins, self.start)

    @cached_property
    def is_former(self) -> bool:
        """Whether it is shown as no longer true, like the price before a sale."""
        line = [self.node, *islice(ancestors(self.node), 1)]
        said = " ".join(f"{one.attrs.get('class')} {one.attrs.get('style')}" for one in line)
        is_struck = any(one.tag in STRUCK for one in line)
        # "Old price:" before it is a label, and "Old mill" is not.
        before = self.neighbours[0]
        is_label = len(before) < 12 and not re.search("[a-z]{3}", FORMER.sub("", before.lower()).replace("price", ""))
        near = f"{self.text} {before * is_label}"
        return is_struck or bool(self.frame and FORMER.search(f"{said.replace('_', ' ')} {near}"))

    @cached_property
    def is_headline(self) -> bool:
        """Whether it is a heading that the document's title repeats."""
        if not any(one.tag in HEADINGS for one in (self.node, *islice(ancestors(self.node), 1))) or not self.text:
            return False
        title = self.node.parser.css_first("title")
        return title is not None and self.squeezed in "".join(title.text().split())

    @cached_property
    def is_aside(self) -> bool:
        return is_in_aside(self.node)

    @cached_property
    def traits(self) -> list[object]:
        named = [("text", self.squeezed), ("label", self.label), ("frame", self.frame), ("address", self.address)]
        return [*(one for one in named if one[1]), *sorted(self.classes), *sorted(self.words)]

    @cached_property
    def line(self) -> set[int]:
        """The `mem_id` of it and of the elements around it."""
        return {one.mem_id for one in (self.node, *ancestors(self.node))}


def _words_of(nodes: list[LexborNode]) -> frozenset[str]:
    names = " ".join(node.attrs.get(name) or "" for node in nodes for name in ("class", "id", "itemprop", "rel"))
    return frozenset(word.lower() for word in _WORD.findall(names[:600])) - _SAYS_NOTHING


def _shape(text: str) -> str:
    """Such as £#, a#, words or prose. Lengths count only roughly."""
    if (
        len(text) < 30
        and len(masked := _NUMBER.sub("#", text))
        and 2 * len(re.findall(r"[^\W\d]", masked)) <= len(text)
    ):
        return re.sub(r"[^\W\d]+", "a", masked).replace(" ", "")
    script = "han" if re.search("[\u3400-\u9fff]", text) else "words"
    return text and f"{script} {sum(len(text) > size for size in (32, 250))}"


def share(one: frozenset[str] | Counter[str], other: frozenset[str] | Counter[str]) -> float:
    """Of what either has, the part that both have."""
    first, second = Counter(one), Counter(other)
    return (first & second).total() / ((first | second).total() or 1)


def identity(old: Look, new: Look) -> float:
    """The likeness that says what an element is: its label, names, frame, kind of link, or a tag that it alone has."""
    points = 0.0
    if old.label and old.label == new.label:
        points += 3.5
    elif old.label and new.label:
        points -= 4 if new.label in old.outline.labels else 0.5
    elif old.label or new.label:
        is_beside = label(new.neighbours[0]) == old.label if old.label else label(old.neighbours[0]) == new.label
        points += 3.5 if is_beside else -3 * (new.label in old.outline.labels)
    points += 2.0 * bool(old.words & new.words) + 1.5 * bool(old.classes and old.classes == new.classes)
    points += 1.5 * bool(old.marks & new.marks)
    points += 2.0 * (old.frame == new.frame and old.frame not in ("", "#"))
    points += 1.5 * bool(old.address and old.address == new.address)
    points += 2.5 * (old.is_headline and new.is_headline)
    is_sole = old.outline.tags[old.tag] == new.outline.tags[old.tag] == 1
    return points + 2.0 * (old.tag == new.tag and old.tag not in _PLAIN_TAGS and is_sole)


def likeness(old: Look, new: Look) -> float:
    """Leaving aside whether their values are equal. About 4 is a fair likeness, and 8 a close one."""
    points = identity(old, new) + 0.5 * (old.tag == new.tag) + 0.7 * (old.tag in HEADINGS and new.tag in HEADINGS)
    if len(old.pieces) > 1 and len(old.text) < 1000:
        points += 4 * share(old.make, new.make) ** 2 - 1 + 1.0 * (old.shape == new.shape)
        points -= 3 * (2 * len(new.pieces) <= len(old.pieces) and old.squeezed != new.squeezed)
    elif old.shape == new.shape:
        points += 1.0 - 1.0 * (len(new.pieces) > len(old.pieces) == 1)
    else:
        is_near = bool(old.text and new.text) and ("#" in old.shape) == ("#" in new.shape)
        points -= 0.3 if is_near and len(new.text) < 4 * len(old.text) + 40 else 2.0
    for before, after in zip(old.neighbours, new.neighbours, strict=True):
        points += (
            1.0
            if before and _NUMBER.sub("#", before) == _NUMBER.sub("#", after)
            else 0.4 * (_shape(before) == _shape(after))
        )
    places = [one.start / max(1, len(one.outline.texts)) for one in (old, new)]
    points += share(old.words_above, new.words_above) + 0.7 * max(0, 1 - 4 * abs(places[0] - places[1]))
    return points - 7 * (new.is_former and not old.is_former) - 1.5 * (new.is_aside != old.is_aside)
