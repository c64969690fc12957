"""Finds the rule that the operator named."""

from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from webant.drivers.checking import check_plug_ins
from webant.errors import Mistake, quoted, suggestion
from webant.language.markup import LARGEST_RULE
from webant.language.model import Rule
from webant.language.reading import read_rule


def load_rule(given: str, *, needs_publish: bool = True) -> Rule:
    """`given` is a path, the name of a rule in ./rules or a built-in one, an https URL, or the XML itself."""
    read = partial(read_rule, needs_publish=needs_publish, also=check_plug_ins)
    if given.lstrip("\ufeff \t\r\n").startswith("<"):
        return read(given, "rule")
    if given.lower().startswith(("http://", "https://")):
        return read(_download(given), given)
    try:
        file = _find(given)
        with file.open("rb") as opened:
            source = opened.read(LARGEST_RULE + 1)
    except OSError as error:
        raise Mistake(f"the rule {quoted(given)} cannot be read: {error.strerror}") from error
    return read(source, str(file) if isinstance(file, Path) and not file.is_absolute() else given)


def _named_rules() -> Iterator[Traversable]:
    yield from sorted(Path("rules").glob("*.xml"))
    yield from (file for file in files("webant.rules").iterdir() if file.name.endswith(".xml"))


def _find(given: str) -> Traversable:
    path = Path(given)
    if path.exists() and not path.is_dir():
        return path
    named = list(_named_rules())
    for file in named:
        if given in (file.name, file.name.removesuffix(".xml")):
            return file
    if path.is_dir():
        raise Mistake(f"{quoted(given)} is a folder; name the rule's XML file")
    known = [*(file.name.removesuffix(".xml") for file in named), *map(str, path.parent.glob("*.xml"))]
    raise Mistake(f"there is no rule {quoted(given)}; {suggestion(given, known, 'give the path of its XML file')}")


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib import request

    if not url.lower().startswith("https://"):
        raise Mistake(f"{url} could be altered on its way; give the rule's https URL")
    # Without a handler for plain http, a redirect to it is refused.
    opener = request.OpenerDirector()
    for handler in (
        request.ProxyHandler,
        request.HTTPSHandler,
        request.HTTPRedirectHandler,
        request.HTTPErrorProcessor,
        request.HTTPDefaultErrorHandler,
        request.UnknownHandler,
    ):
        opener.add_handler(handler())
    try:
        with opener.open(url, timeout=30) as response:
            return bytes(response.read(LARGEST_RULE + 1))
    except (OSError, ValueError, HTTPException) as error:
        raise Mistake(f"the rule {url} cannot be fetched: {error}") from error
