"""The folder NAME.pages beside NAME.xml. What it holds may come from a stranger."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from hashlib import md5
from importlib.resources.abc import Traversable
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from webant.errors import Mistake, Trouble, Unreadable, quoted
from webant.extraction.needs import Lack
from webant.job.inputs import saved_page
from webant.job.inputs.rule_folders import homes
from webant.job.inputs.rule_loader import find_rule, is_inline, is_url
from webant.job.inputs.saved_page import Request, SavedDocument, SavedPage, member
from webant.language.faults import Fault
from webant.language.markup import decode
from webant.reasons import Reason
from webant.targets.atomic import Replacement
from webant.values import urls
from webant.values.codec import Value, to_json, whole_number

SUFFIX = ".expected.json"
MOST_PAGES = 200
MOST_DOCUMENTS = 200
"""Of one saved page."""
MOST_BYTES = 30_000_000
"""In all the files of one saved page."""
_DEEPEST = 200
_FILE_NAME = re.compile(r"\w[\w.-]{0,150}")
_EXTENSIONS = ("html", "json", "xml", "csv")


def folder_of(rule: str) -> Traversable:
    """For a rule as the operator named it. The folder need not exist."""
    if is_inline(rule) or is_url(rule):
        raise Mistake(Reason("saved.needs_file"))
    file = find_rule(rule)
    # Files and the members of a zipped egg both know their parent, although a Traversable need not.
    parent: Traversable = file.parent  # type: ignore[attr-defined]
    return parent / f"{file.name.removesuffix('.xml')}.pages"


def own_folder_of(rule: str) -> Path:
    """The same, to be written to. A built-in or installed rule is not the operator's to change."""
    folder = folder_of(rule)
    own = [Path(str(home.folder)).resolve() for home in homes() if home.kind == "project"]
    if not isinstance(folder, Path) or not (Path(rule).is_file() or folder.parent.resolve() in own):
        raise Mistake(Reason("saved.not_own_rule", rule=quoted(rule), parent=Path(str(folder)).parent))
    return folder


def no_pages(rule: str) -> Mistake:
    return Mistake(Reason("saved.none", rule=rule))


def name_for(page: str, place: str) -> str:
    """Readable, safe on every file system, and the same for the same URL or file name."""
    words = re.findall(r"[a-z\d]+", unquote(" ".join(urls.split(place)[1:])).lower())
    label = "-".join(word for word in (*re.findall(r"[a-z\d]+", page.lower()), *words[-3:]) if word != "html")
    return f"{label[:50].strip('-') or 'page'}-{md5(place.encode(errors='replace')).hexdigest()[:8]}"


def read_pages(folder: Traversable) -> Iterator[SavedPage]:
    """One at a time, by name, and none if there is no such folder. Raises Mistake for a broken one."""
    try:
        _refuse_link(folder)
        names = sorted(one.name for one in folder.iterdir()) if folder.is_dir() else []
    except (OSError, Unreadable) as error:
        raise Mistake(Reason("common.at", place=folder, reason=getattr(error, "strerror", error))) from error
    names = [name for name in names if name.endswith(SUFFIX) and not name.startswith(".")]
    if len(names) > MOST_PAGES:
        raise Mistake(Reason("saved.too_many", folder=folder, count=len(names), most_pages=MOST_PAGES))
    for name in names:
        try:
            yield _Reading(folder).page(name)
        except Unreadable as error:
            raise Mistake(Reason("saved.broken", folder=folder / name, error=error)) from error


def _refuse_link(file: Traversable) -> None:
    if isinstance(file, Path) and file.is_symlink():
        raise Unreadable(Reason("saved.symbolic_link", name=file.name))


class _Reading:
    def __init__(self, folder: Traversable) -> None:
        self._folder, self._room = folder, MOST_BYTES

    def page(self, name: str) -> SavedPage:
        data = _parsed(self._bytes(name))
        if (format := member(data, "format", int)) != saved_page.FORMAT:
            raise Unreadable(Reason("saved.other_format", format=format, known=saved_page.FORMAT))
        if len(opened := member(data, "opened", list, [])) > MOST_DOCUMENTS:
            raise Unreadable(Reason("saved.too_many_documents", most_documents=MOST_DOCUMENTS))
        return SavedPage(
            name.removesuffix(SUFFIX),
            member(data, "page", str),
            saved_page.moment(data, "read_at"),
            self._document(member(data, "document", dict)),
            saved_page.address(data, "url") if data.get("url") is not None else None,
            saved_page.texts(data, "params"),
            member(data, "values", dict, {}),
            {
                Request.from_data(member(one, "request", dict)): saved_page.lack_in(one)
                if "lack" in one
                else self._document(one)
                for one in opened
            },
            saved_page.results_in(data),
        )

    def _bytes(self, name: str) -> bytes:
        if not _FILE_NAME.fullmatch(name):
            raise Unreadable(Reason("saved.not_a_file_name", name=quoted(name)))
        file = self._folder / name
        try:
            _refuse_link(file)
            if not file.is_file():
                raise Unreadable(Reason("saved.file_missing", name=name))
            with file.open("rb") as opened:
                data = opened.read(self._room + 1)
        except OSError as error:
            raise Unreadable(Reason("saved.file_unreadable", name=name, error=error.strerror)) from error
        self._room -= len(data)
        if self._room < 0:
            raise Unreadable(Reason("saved.files_too_large", most_bytes=MOST_BYTES // 10**6))
        return data

    def _document(self, data: Value) -> SavedDocument:
        if (kind := data.get("kind")) not in (None, "pdf", "mp3", "other"):
            raise Unreadable(Reason("saved.wrong_kind", kind=quoted(kind)))
        body = self._bytes(member(data, "file", str))
        if not data.get("bom"):
            body = body.removeprefix(BOM_UTF8)
        return SavedDocument(
            saved_page.address(data, "url"),
            _with_line_ends(body, member(data, "crlf", str, "")),
            member(data, "content_type", str, ""),
            saved_page.texts(data, "headers"),
            member(data, "status", int, 200),
            kind,
        )


def _parsed(source: bytes) -> Value:
    faults: list[Fault] = []
    text = decode(source, faults).rstrip("\x1a")
    for fault in faults:
        raise Unreadable(Reason("input.in_line", line=fault.line, message=fault.message))
    try:
        data = json.loads(text, parse_float=_number, parse_int=whole_number, parse_constant=_number)
        to_json([[data]])
    except json.JSONDecodeError as error:
        raise Unreadable(Reason("saved.not_json", lineno=error.lineno, colno=error.colno, msg=error.msg)) from error
    except (RecursionError, TypeError) as error:
        raise Unreadable(Reason("saved.too_deep", deepest=_DEEPEST)) from error
    return data


def _number(text: str) -> Decimal:
    with suppress(ArithmeticError):
        if (number := Decimal(text)).is_finite() and abs(number.adjusted()) < 400:
            return number
    raise Unreadable(Reason("saved.wrong_number", text=quoted(text)))


def _line_ends(body: bytes) -> str:
    """The lines that end in CRLF, as in "1-4 9-9". Git and editors change that, and a value may depend on it."""
    ends = enumerate((line.endswith(b"\r") for line in body.split(b"\n")[:-1]), 1)
    runs = [[number for number, _ in run] for is_crlf, run in groupby(ends, lambda end: end[1]) if is_crlf]
    return "" if b"\0" in body else " ".join(f"{run[0]}-{run[-1]}" for run in runs)


def _with_line_ends(body: bytes, crlf: str) -> bytes:
    """Neither git nor an editor takes a file with a NUL for text."""
    if b"\0" in body:
        return body
    lines, done = body.replace(b"\r\n", b"\n").split(b"\n"), 0
    for first, last in re.findall(r"(\d{1,9})-(\d{1,9})", crlf):
        for number in range(max(int(first) - 1, done), min(int(last), len(lines) - 1)):
            lines[number] += b"\r"
            done = number + 1
    return b"\n".join(lines)


def write_page(folder: Path, page: SavedPage) -> Path:
    """Replaces what was saved of the same URL, also as another page of the rule. Returns its JSON file."""
    files: dict[str, bytes] = {}

    def described(document: SavedDocument | Lack) -> dict[str, Value]:
        if isinstance(document, Lack):
            return {"lack": document.kind, "reason": document.reason}
        extension = next((one for one in _EXTENSIONS if one in document.content_type.lower()), "txt")
        extension = "bin" if document.kind == "other" else document.kind or extension
        name = f"{page.name}{f'.{len(files) + 1}' * bool(files)}.{extension}"
        files[name] = document.body
        rest = {
            "kind": document.kind,
            "headers": document.headers,
            "status": document.status != 200 and document.status,
        }
        rest |= {"bom": document.body.startswith(BOM_UTF8), "crlf": _line_ends(document.body)}
        told = {"file": name, "url": document.url, "content_type": document.content_type}
        return told | {key: value for key, value in rest.items() if value}

    data = {
        "format": saved_page.FORMAT,
        "url": page.asked,
        "page": page.page,
        "read_at": page.read_at,
        "params": page.params,
        "values": page.values,
        "records": page.expected.records,
        "links": page.expected.links,
        "noted": page.expected.noted,
        "document": described(page.document),
        "opened": [{"request": request.as_data(), **described(one)} for request, one in page.opened.items()],
    }
    files[page.name + SUFFIX] = to_json({key: one for key, one in data.items() if one not in ([], {})}, indent=True)
    files[page.name + SUFFIX] += b"\n"
    if len(page.opened) > MOST_DOCUMENTS or sum(map(len, files.values())) > MOST_BYTES:
        raise Mistake(Reason("saved.too_large", url=page.url, megabytes=MOST_BYTES // 10**6, documents=MOST_DOCUMENTS))
    _put(folder, page.name, files)
    return folder / (page.name + SUFFIX)


def retire_page(folder: Path, name: str) -> None:
    """It no longer counts, and its files stay for the operator to delete."""
    try:
        (folder / (name + SUFFIX)).replace(folder / f"{name}.retired.json")
    except FileNotFoundError:
        pass
    except OSError as error:
        raise Trouble(Reason("input.not_written", path=folder, error=error.strerror)) from error


def _put(folder: Path, name: str, files: dict[str, bytes]) -> None:
    mark = re.search(r"-[\da-f]{8}$", name)
    is_its = re.compile(rf"(?:{re.escape(name)}|{'[^.]*' + mark[0] if mark else '(?!)'})(?:\.\d+|\.expected)?\.\w+")
    try:
        _refuse_link(folder)
        folder.mkdir(exist_ok=True)
        if sum(not is_its.fullmatch(one.name) for one in folder.glob(f"*{SUFFIX}")) >= MOST_PAGES:
            raise Mistake(Reason("saved.folder_full", folder=folder, most_pages=MOST_PAGES))
        for file, content in files.items():
            with Replacement(folder / file) as replacement:
                replacement.file.write(content)
        for stale in [one for one in folder.iterdir() if is_its.fullmatch(one.name) and one.name not in files]:
            stale.unlink()
    except (OSError, Unreadable) as error:
        raise Trouble(Reason("input.not_written", path=folder, error=getattr(error, "strerror", error))) from error
