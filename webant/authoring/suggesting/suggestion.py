"""The whole of `webant suggest`: from a page to a rule, with what its reader should know."""

import glob
import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.names import is_name
from webant.authoring.suggesting.drafting import propose
from webant.authoring.suggesting.examples import nearest_text
from webant.authoring.suggesting.pages import Pages
from webant.authoring.suggesting.proposal import Example, Proposal, Start
from webant.authoring.suggesting.verification import finish
from webant.errors import Mistake, Trouble, Unreadable, quoted
from webant.extraction.documents import Document, TooMuch
from webant.extraction.scripted import script_hint
from webant.job.policy.read_limits import parse
from webant.language.model import Format
from webant.values import urls
from webant.values.codec import Value

LARGEST_FILE = 50_000_000
MOST_EXAMPLES = 50


@dataclass(slots=True)
class Suggestion:
    name: str
    text: str
    proposal: Proposal
    records: list[dict[str, Value]]
    notes: list[str]
    faults: list[str]
    """One for each example that was not found, and then any sign that a script has the values."""


def examples_from(pairs: Sequence[str]) -> list[Example]:
    """From NAME=VALUE as it is typed. Raises Mistake."""
    if len(pairs) > MOST_EXAMPLES:
        raise Mistake(f"there are {len(pairs)} examples; give {MOST_EXAMPLES} at most")
    examples = []
    for pair in pairs:
        name, value = (part.strip() for part in pair.partition("=")[::2])
        if not (value and is_name(name)):
            raise Mistake(
                f'the example {quoted(pair)} is not NAME=VALUE; write one such as "price=51.77", '
                "with a name of letters, digits and _ that begins with a letter"
            )
        if re.search("[\ud800-\udfff]", value):
            raise Mistake(f'the example "{name}" is not in the encoding of this terminal; set the terminal to UTF-8')
        examples.append(Example(name, value))
    return list(dict.fromkeys(examples))


async def saved_page(path: Path, url: str | None = None, encoding: str | None = None) -> Document:
    """`url` is where it was saved from. Raises Mistake and Trouble."""
    try:
        with path.open("rb") as file:
            body = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Mistake(f"{quoted(path)} cannot be read: {error.strerror}; name a saved page or a whole URL") from error
    if len(body) > LARGEST_FILE:
        raise Mistake(f"{quoted(path)} has over {LARGEST_FILE:,} bytes; save a shorter page of the list")
    kind = mimetypes.guess_type(path)[0] or ""
    if kind == "message/rfc822":
        raise Mistake(f'{quoted(path)} is a web archive; save the page again as "HTML only"')
    try:
        document = Document(url or path.resolve().as_uri(), body, kind, format=Format(encoding=encoding))
        await parse(document)
    except (Unreadable, TooMuch) as error:
        raise Trouble(f"{path} could not be read: {error}") from error
    return document


async def suggest(
    pages: Pages, examples: Sequence[Example], place: str | Path, encoding: str | None, file: Path | None = None
) -> Suggestion:
    """`place` is the URL that the rule starts at, or the saved page. Raises Trouble if nothing is found.

    The rule is named after the `file` that it is meant for, or else after the place.
    """
    document = pages.first
    try:
        proposal = await propose(pages, examples)
        faults = [_not_found(example, pages) for example in proposal.missing]
        is_hidden = not proposal.names or any(one.value in document.text for one in proposal.missing)
        if faults and is_hidden and (hint := script_hint(document)):
            faults.append(hint.message)
        if not proposal.names:
            raise Trouble("\n".join(faults or [_nothing(document, place)]))
        name, start = rule_name(file or place), _start(place, proposal, encoding)
        finished = await finish(proposal, name, start, pages)
    except (TooMuch, Unreadable) as error:
        raise Trouble(f"{place} could not be read: {error}") from error
    if not finished.records:
        raise Trouble("\n".join([_nothing(document, place), *finished.problems[:3]]))
    notes = [*proposal.notes, *finished.problems[:3]]
    if "\ufffd" in document.text:
        notes.append(
            f"Some of the page is not {document.encoding}; if values look garbled, add --encoding gbk or another."
        )
    return Suggestion(name, finished.text, proposal, finished.records, notes, faults)


def rule_name(place: str | Path) -> str:
    if isinstance(place, Path):
        words = place.stem
    else:
        host = urls.host_and_port(urls.origin(place))[0].removeprefix("www.")
        words = host.partition(".")[0]
    name = "-".join(re.findall(r"[^\W_]+", words))[:40]
    return name if re.match(r"[^\W\d]", name) else "site"


def _start(place: str | Path, proposal: Proposal, encoding: str | None) -> Start:
    """A saved record stands for the pages that were saved beside it, and a list leads to its own next page."""
    if isinstance(place, str):
        return Start(place, encoding=encoding)
    is_one_of_many = proposal.rows is None and place.suffix
    pattern = f"*{glob.escape(place.suffix)}" if is_one_of_many else glob.escape(place.name)
    return Start("./" + re.sub(r"[|\\]", "?", pattern), True, encoding)


def _not_found(example: Example, pages: Pages) -> str:
    close = nearest_text(example.value, pages.first) if isinstance(pages.first.root, LexborNode) else None
    remedy = f"did you mean {quoted(close)}?" if close else "copy it as the page shows it"
    if close == example.value:
        remedy = "the page has it, but no selector tells it from the elements around it"
    elif not close and not pages.can_fetch:
        remedy += ", and if it is on a page that this one links to, give the URL instead of a file"
    return f"the example {example.name}={quoted(example.value)} was not found; {remedy}"


def _nothing(document: Document, place: str | Path) -> str:
    root = document.root
    remedy = "give a value that you see on it, as in --example title=..."
    if isinstance(root, LexborNode) and root.css_first("[type=password]"):
        remedy = "it asks for a login, so sign in with a browser, save the page, and give that file"
    elif hint := script_hint(document):
        remedy += f"\n{hint.message}"
    elif not isinstance(root, LexborNode):
        remedy = "give a web page, or JSON, XML or CSV with rows"
    return f"{place} has no list, table or article; {remedy}"
