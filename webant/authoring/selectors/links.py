"""The link to a list's next page, and the one from a row to its own page."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.paths import matches, picks_for_nodes
from webant.authoring.selectors.picks import Pick, Scope
from webant.authoring.selectors.steps import (
    HEADINGS,
    ancestors,
    classes_of,
    css_string,
    having,
    name_step,
    siblings,
    steps_of,
    tag_step,
)
from webant.extraction.documents import Document
from webant.extraction.links import addresses_of, link_of
from webant.extraction.text import collapse

_ARROWS = " >›»→⟩❯<‹«←[]()【】"
_NEXT = re.compile(
    r"next(?: page| \d+| results)?|(?:older|later)(?: \w+){0,2}|(?:load|show) more|下一?[页頁]|后一?页|次へ"
    r"|次のページ|다음|weiter|nächste(?: seite)?|(?:page )?suivante?|siguiente|próxim[ao]"
    r"|successiv[ao]|volgende|далее|следующая",
    re.IGNORECASE,
)
_LAST = re.compile(r"last(?: page)?|[末尾][页頁]|最后一?页", re.IGNORECASE)
_NAMED_NEXT = re.compile(r"(?<![a-z])next|nextpage|pagenext", re.IGNORECASE)
_CURRENT = re.compile(r"active|cur|selected|this|now|^on$|disabled", re.IGNORECASE)
_ANOTHER = re.compile(r"(?<![\w-])(?:author|byline|user|avatar|tags?)(?![\w-])")
_TITLE = re.compile(r"title|name|subject|headline|bookmark", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(?<=[/?&_-])(?:(?:\w*paged?|page_?(?:no|num\w*|index)|p[gn]?)[=/_-]?|index[_-])(\d{1,6})\b", re.I
)
_WRITES_PAGER = re.compile(r"下一[页頁]|createPage\w{0,9}\(|laypage")


class NextLink(NamedTuple):
    """`css` is None for the Link header, which a rule follows as `page.links.next`."""

    css: str | None
    url: str


def next_link(document: Document) -> NextLink | None:
    """By rel=next, by its words or class, by an arrow, or as the number after a pager's current one.

    The selector does not depend on the link's position, which changes from page to page.
    """
    if isinstance(document.root, LexborNode):
        for node, ways in chain(islice(_next_links(document.root), 20), _worded_onward(document)):
            if found := _leading_alone(node, ways, document):
                return found
    stated = document.header_links().get("next")
    return NextLink(None, stated) if stated else None


def next_selector(link: LexborNode, document: Document) -> str | None:
    """For a link that is known to lead to the next page. None if only its position or its number tells it."""
    text, usual = collapse(link.text()), next_link(document)
    if usual and usual.css and usual.url == document.link(link_of(link) or ""):
        return usual.css
    ways = _after_current(link, int(text)) if text.isdecimal() and len(text) < 9 else _by_name(link, text)
    found = _leading_alone(link, ways, document)
    return found.css if found else None


def _leading_alone(link: LexborNode, ways: Iterator[str], document: Document) -> NextLink | None:
    """With the first of the selectors that leads where the link does, and nowhere else."""
    url = document.link(link_of(link) or "")
    if url is None or url == document.url:
        return None
    for css in ways:
        nodes = matches(Pick(css=css), Scope.of(document))
        if {document.link(href) for one in nodes for href in addresses_of(one, document.trees)} == {url}:
            return NextLink(css, url)
    return None


def _next_links(root: LexborNode) -> Iterator[tuple[LexborNode, Iterator[str]]]:
    yield from ((node, iter([f"{node.tag}[rel~=next]"])) for node in root.css("a[rel~=next]"))
    links = [(node, collapse(node.text())) for node in root.css("a")]
    links = [(node, text) for node, text in links if len(text) < 30]
    for node, text in links:
        said = [text.strip(_ARROWS), *(value for _, value in _titles(node))]
        if any(map(_NEXT.fullmatch, said)):
            yield node, _by_name(node, text)
    for node, text in links:
        names = " ".join(
            f"{one.attrs.get('class')} {one.attrs.get('id')}" for one in (node, *islice(ancestors(node), 1))
        )
        if "next" in names.lower() and _NAMED_NEXT.search(names) and not re.search("carousel|slide|swiper", names):
            yield node, _by_name(node, text)
    yield from ((node, iter(["link[rel~=next]"])) for node in root.css("link[rel~=next]"))
    for node, text in links:
        if text.isdecimal() and (ways := list(_after_current(node, int(text)))):
            yield node, iter(ways)
    for arrows in ((">", "›", "→", "❯"), ("»", ">>")):
        yield from ((node, _by_name(node, text)) for node, text in links if text in arrows)
    more = [(node, text) for node, text in links if text.strip(_ARROWS + ".…").lower() == "more"]
    if len(more) == 1:
        yield more[0][0], _by_name(*more[0])


def onward_links(document: Document) -> list[LexborNode]:
    """The links, whatever they say, to this very address with a page number that is one higher."""
    rest, number = _paged(document.url)
    links = (one for one in document.root.css("a[href]") if str(number + 1) in one.attrs.sget("href"))
    return [one for one in links if _paged(document.link(one.attrs.sget("href")) or "") == (rest, number + 1)][:5]


def _paged(url: str) -> tuple[list[str], int]:
    """The words of the address without its page number, and that number."""
    url = url.partition("#")[0]
    found = _PAGE_NUMBER.search(url)
    words = re.findall(r"\w+", _PAGE_NUMBER.sub("", url, count=1))
    return sorted(set(words) - {"index", "html", "htm", "php"}), int(found[1]) if found else 1


def _worded_onward(document: Document) -> Iterator[tuple[LexborNode, Iterator[str]]]:
    for link in onward_links(document):
        text = collapse(link.text())
        if len(text) < 40 and not (re.search(r"\d", text) or _LAST.fullmatch(text.strip(_ARROWS))):
            yield link, _by_name(link, text)


def is_paged_by_script(document: Document) -> bool:
    """Whether a script writes a link to the next page, or an element with such words runs a script or sends a form."""
    controls = document.root.css("a[href^='javascript:' i], [onclick], button, input[type=submit], input[type=button]")
    words = (one.attrs.get("value") if one.tag == "input" else one.text() for one in controls[-200:])
    return any(_NEXT.fullmatch(collapse(text or "").strip(_ARROWS)) for text in words) or any(
        _WRITES_PAGER.search(script.text()) for script in document.root.css("script:not([src])")
    )


def _titles(node: LexborNode) -> Iterator[tuple[str, str]]:
    """What a link without words is called, each with the selector for that."""
    for name in ("title", "aria-label"):
        if value := node.attrs.get(name):
            yield f"a{having(name, value)}", value.strip()
    if (child := node.first_child) is not None and child.tag == "img" and (value := child.attrs.get("alt")):
        yield f"a:has(img{having('alt', value)})", value.strip()


def _by_name(node: LexborNode, text: str) -> Iterator[str]:
    own = [css for _, css in steps_of(node) if _NAMED_NEXT.search(css)]
    own += (f"{css} a" for one in islice(ancestors(node), 1) for _, css in steps_of(one) if _NAMED_NEXT.search(css))
    own += (css for css, value in _titles(node) if _NEXT.fullmatch(value))
    own += (css for _, css in steps_of(node) if css.startswith(".") and "more" in css)
    worded = [f"a:contains({css_string(text.strip(_ARROWS) or text)})"] * bool(text)
    yield from own
    # Anchored first, since a title on another page may have the same word in it.
    anchors = [css for one in islice(ancestors(node), 4) for cost, css in steps_of(one)[:1] if css[0] in ".#[n"]
    yield from (f"{anchor} {css}" for anchor in anchors for css in own + worded)
    yield from worded
    yield from (f"{css}:not(:contains({css_string(text * 2)}))" for css in worded if len(text) == 1)


def _after_current(link: LexborNode, number: int) -> Iterator[str]:
    """Selectors for the link, if it follows a pager's current number."""
    for item in (link, *islice(ancestors(link), 1)):
        before = next(siblings(item, "prev"), None)
        if before is None or before.text().strip("[] \n\t\r\xa0") != str(number - 1):
            continue
        tag = tag_step(before).css
        marks = [name_step(name).css for name in classes_of(before) if _CURRENT.search(name)]
        marks += ["[aria-current]"] * ("aria-current" in before.attributes)
        if before.css_first("a[href]") is None:
            marks.append(
                f"{tag}:not(:has(a))" if before.tag == item.tag != "a" else "a:not([href])" if tag == "a" else tag
            )
        elif before.css_first("[aria-current]"):
            marks.append(f"{tag}:has([aria-current])")
        tail = ("a" if item is link else f"{tag_step(item).css} a") + _not_other_links(item)
        anchors = [f"{css} " for one in islice(ancestors(item), 3) for _, css in steps_of(one)[:1] if css[0] in ".#[n"]
        yield from (f"{anchor}{mark} + {tail}" for mark in marks for anchor in [*anchors, ""])


def _not_other_links(item: LexborNode) -> str:
    """On the last page, what follows the current number may be a link such as "Show all"."""
    links = (link for one in islice(siblings(item, "next"), 30) for link in one.css("a[href]")[:1])
    texts = (text for link in links if re.search(r"[^\W\d]{2}", text := collapse(link.text()).strip(_ARROWS)))
    others = [text for text in texts if not (_NEXT.fullmatch(text) or _LAST.fullmatch(text))]
    return "".join(f":not(:contains({css_string(re.split(r'[0-9]', text)[0].strip() or text)}))" for text in others[:2])


def is_in_sentence(node: LexborNode) -> bool:
    """Whether several words lead up to it. A date or a label before a title is no sentence."""
    before = node.prev
    text = (before.text_content or "").strip() if before is not None and before.is_text_node else ""
    return len(re.findall(r"[^\W\d]{2,}", text)) > 3 or len(re.findall(r"[一-鿿]", text)) > 12


def own_link(row: Scope, shared: Container[str | None] = ()) -> LexborNode | None:
    """The link that a row is about: the one in its heading or title, else the one with the most to say.

    Those whose address is `shared` with the other rows are passed over.
    """
    links = [one for part in row.parts if part.is_element_node for one in islice(part.css(":is(a, [onclick])"), 30)]
    best: tuple[float, LexborNode] | None = None
    targets = [link_of(link) for link in links]
    ends = (row.node.mem_id, getattr(row.parts[0].parent, "mem_id", None))
    number = 0
    for link, href in zip(links, targets, strict=True):
        if not href or href in shared or row.document.link(href) is None or is_in_sentence(link):
            continue
        if href.startswith("#") and link.parent is not None and link.parent.tag == "sup":
            continue
        line = list(takewhile(lambda one: one.mem_id not in ends, (link, *islice(ancestors(link), 8))))
        if any(_ANOTHER.search(f"{one.attrs.get('class')} {one.attrs.get('rel')}") for one in line[:2]):
            continue
        if any((one.tag == "dd" and row.parts[0].tag == "dt") or (one.tag in ("ul", "ol") and best) for one in line):
            continue
        text = collapse(link.text())
        is_title = any(one.tag in HEADINGS or _TITLE.search(one.attrs.get("class") or "") for one in line[:3])
        is_title |= link.css_first(", ".join(HEADINGS)) is not None
        worth = 4 * is_title + min(len(text.encode()), 30) / 15 + 2 * bool(text) + (targets.count(href) > 1) - number
        worth -= 4 * href.startswith("#")
        number += bool(text)
        best = (worth, link) if best is None or worth > best[0] else best
    return best[1] if best else None


def detail_link(rows: Sequence[Scope]) -> Pick | None:
    """What reads the address of each row's own page. None unless most rows have one, and they differ."""
    counts = Counter(link_of(link) for row in rows if (link := own_link(row)))
    shared = {href for href, count in counts.items() if count > max(2, len(rows) / 2)}
    targets = [(row, own_link(row, shared)) for row in rows]
    addresses = {row.document.resolve(link_of(link) or "") for row, link in targets if link}
    if 2 * len(addresses) <= len(rows):
        return None
    for chosen in (targets, [one for one in targets if one[1]][:1]):
        for _, pick in picks_for_nodes(chosen, most=1):
            return Pick(css=pick.css, cell=pick.cell, type="url")
    return None
