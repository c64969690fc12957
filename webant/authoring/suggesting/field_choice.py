"""From the places that hold text to the fields worth having: whole values, one to a field, named and typed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.cuts import literal
from webant.authoring.selectors.fits import CUT_SHORT
from webant.authoring.selectors.kinds import DATE, NUMBER_WORDS, typed, word_maps
from webant.authoring.selectors.names import identifier, is_label_word, name_of_values, own_name
from webant.authoring.selectors.paths import matches, names_a_label
from webant.authoring.selectors.picks import Pick, Scope, on_text, read
from webant.authoring.selectors.steps import classes_of, css_string
from webant.values.codec import is_empty, text_of

MOST_FIELDS = 40
_LABEL = re.compile(r"(?:^|(?<=[\s|]))[^\W\d]{1,12}\s?[:：](?!/)")
_LINE_LABEL = re.compile(r"^[^\W\d][^\d:：\n]{0,24}[:：](?!/)", re.MULTILINE)
_SEPARATOR = re.compile(r"[-–—:：|·,]\s")
_TRIMMINGS = ("sup:has(> a[href^='#'])", ".more-link", ".read-more")


class Column(NamedTuple):
    name: str
    pick: Pick


def rating_in(nodes: Sequence[LexborNode]) -> Pick | None:
    """For a rating that is a word at the end of the class, as in class="stars Three"."""
    classes = [classes_of(node) for node in nodes]
    if all(
        len(names) > 1 and names[-1].lower() in NUMBER_WORDS and re.search("star|rat", names[-2]) for names in classes
    ):
        *_, before, word = classes[0]
        return Pick(attr="class", like=f"{before} (*)", type="integer", maps=word_maps(word))
    return None


def refined(column: Column, scopes: Sequence[Scope], node: LexborNode) -> Iterator[Column]:
    """Text that is cut short is read from an attribute that has it all, and several labelled values are parted."""
    name, pick = column
    holders = [one for scope in scopes for one in matches(pick, scope)[:1] if not pick.type]
    trimmings = [css for css in _TRIMMINGS if any(_has_besides(one, css) for one in holders)]
    pick = replace(pick, removes=(*pick.removes, *trimmings))
    texts = [text_of(read(pick, scope)) for scope in scopes]
    filled = list(filter(None, texts))
    if pick.type or pick.all or not filled:
        yield column
        return
    if (pick.css or pick.cell) and (labelled := _by_labels(Column(name, pick), filled)):
        yield from labelled
        return
    if (
        name not in ("title", "name")
        and not (pick.like or pick.cell)
        and (parted := list(_parted(pick, filled, scopes)))
    ):
        yield from parted
        return
    stems = [CUT_SHORT.sub("", text) for text in texts]
    for attribute in ("title", "data-title", "aria-label", "href") if not pick.removes else ():
        for whole in (replace(pick, attr=attribute), replace(pick, css=f"{pick.css or ''} a".strip(), attr=attribute)):
            if whole.cell and whole.css:
                continue
            whole = replace(whole, is_encoded=attribute == "href")
            given = [" ".join(text_of(read(whole, scope)).split()) for scope in scopes]
            is_whole = all(
                one.startswith(stem) and bool(one) == bool(stem) for one, stem in zip(given, stems, strict=True)
            )
            if is_whole and (stems != texts or (attribute == "title" and given == texts)):
                yield Column(name, whole)
                return
    if all(text.endswith("¶") for text in filled):
        pick = replace(pick, removes=(*pick.removes, "a[href^='#']:last-child"))
    elif node.tag == "time" and node.attrs.get("datetime"):
        pick = replace(pick, type="datetime" if ":" in node.attrs.sget("datetime") else "date")
    elif any(text.endswith(("ago", "前")) for text in filled) and _has_dates(replace(pick, attr="title"), scopes):
        # "3 hours ago" would give another moment in each run.
        pick = replace(pick, attr="title")
    elif len(marks := {text[:2] for text in filled}) == 1 and _SEPARATOR.match(mark := marks.pop()):
        pick = on_text(replace(pick, like=f"{mark}(*)"), scopes[0])
    yield Column(name, pick)


def _by_labels(column: Column, texts: list[str]) -> list[Column]:
    """For a text with several labels: a field for each, although some rows lack it, and one for what comes before."""
    name, pick = column
    is_lined = any(len(_LINE_LABEL.findall(text)) > 1 for text in texts)
    given = [
        (_LINE_LABEL if is_lined else _LABEL).findall(text) if is_lined or len(text) < 200 else [] for text in texts
    ]
    counts = Counter(label for some in given for label in dict.fromkeys(some))
    labels = [label for label, count in counts.items() if count >= max(len(texts) / 4, min(2, len(texts)))]
    if len(labels) < 2 or not all(set(some) & set(labels) for some in given):
        return []
    columns = []
    for label, after in zip(labels, [*labels[1:], ""], strict=True):
        if not is_lined and all(some == labels for some in given):
            bar = " |" * all(f"| {after}" in text for text in texts) if after else ""
            way = replace(pick, like=f"{label}(*){bar} {after}".strip())
        else:
            ends = "|".join(literal(one) for one in counts if one != label and (one in labels or len(counts) < 10))
            start = r"(?:^|\n)" * any(label in one for one in counts if one != label)
            way = replace(pick, regex=rf"{start}{literal(label)}\s*(.*?)[\s|]*(?:{ends}|$)")
        columns.append(Column(identifier(label) or name, way))
    heads = [
        text[: min(text.index(label) for label in some if label in labels)]
        for text, some in zip(texts, given, strict=True)
    ]
    if any(re.search(r"\w", head) for head in heads):
        head = replace(pick, regex=rf"^(.*?)[\s|]*(?:{'|'.join(map(literal, labels))}|$)")
        columns.insert(0, Column(name if pick.cell else name_of_values(heads) or "text", head))
    return columns


def _parted(pick: Pick, texts: list[str], scopes: Sequence[Scope]) -> Iterator[Column]:
    """For a line such as "4 March 2026 · 3 min · Ann Lee", if every row has as many short parts."""
    for mark in "·•|" if len(texts) > 2 else ():
        rows = [[part.strip() for part in text.split(mark)] for text in texts]
        if len(set(map(len, rows))) > 1 or not all(f" {mark} " in text and len(text) < 120 for text in texts):
            continue
        for number, values in enumerate(zip(*rows, strict=True)):
            like = f"* {mark} " * number + "(*)" + f" {mark}" * (number + 1 < len(rows[0]))
            yield Column(name_of_values(values) or "text", on_text(replace(pick, like=like), scopes[0]))
        return


def _has_besides(node: LexborNode, css: str) -> bool:
    inner = node.css_first(css)
    return inner is not None and inner.text().strip() != node.text().strip()


def _has_dates(pick: Pick, scopes: Sequence[Scope]) -> bool:
    return all(DATE.match(text_of(read(pick, scope))) for scope in scopes)


def settled(columns: Sequence[Column], scopes: Sequence[Scope], taken: Sequence[str] = ()) -> dict[str, Pick]:
    """Typed, with names of their own, and without those that are empty, repeat another, or are a fixed caption.

    What has a header is always kept, since other rows may have more to say in it.
    """
    fields: dict[str, Pick] = {}
    seen: set[tuple[str, ...]] = set()
    titles = sum(one.name == "title" for one in columns)
    for name, pick in columns:
        values = [read(pick, scope) for scope in scopes]
        texts = tuple("" if is_empty(value) else text_of(value) for value in values)
        distinct = set(texts) - {""}
        is_meant = name in ("price", "stock", "date", "modified", "size", "author", "category", "rating")
        is_meant &= not all(map(is_label_word, distinct))
        is_meant |= names_a_label(pick) and not all(css_string(text) in (pick.css or "") for text in distinct)
        words = {re.sub(r"[\s,，、|]", "", text) for text in distinct}
        is_caption = len(words) == 1 and len(scopes) > 1 and not is_meant and not re.search(r"\d", min(distinct))
        is_caption |= all(text.endswith((":", "：")) for text in distinct) and len(distinct) == 1
        is_blank = not any(re.search(r"\w", text) for text in distinct)
        if not pick.cell and (is_caption or is_blank or texts in seen):
            continue
        seen.add(texts)
        if (
            name == "title"
            and titles > 1
            and all(re.fullmatch(r"\S*\d\S*", text) and text.isascii() for text in distinct)
        ):
            name, titles = "code" if re.search("[A-Za-z]", min(distinct, default="")) else "number", titles - 1
        if len(fields) < MOST_FIELDS:
            name = own_name(name, pick, list(filter(None, texts)), [*taken, *fields])
            fields[name] = typed(pick, scopes, name)
    return fields
