import sys
from pathlib import Path
from typing import Annotated

import typer

from webant.cli.arguments import AsJson, print_json
from webant.errors import Mistake, quoted


def import_sitemap(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An exported sitemap, or - for standard input.")],
    out: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="A new file for the rule.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a Web Scraper sitemap into a rule."""
    from dataclasses import asdict

    from webant.authoring.importing import converting
    from webant.values.terminal import printable

    imported = converting.import_sitemap(_read(file), "standard input" if file == "-" else file)
    if out:
        _write(out, imported.rule)
    if as_json:
        print_json(asdict(imported))
    elif not out:
        sys.stdout.buffer.write(imported.rule.encode())
        sys.stdout.flush()
    for note in imported.notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    if out:
        print(printable(f"Wrote {out}. See what it reaches with: webant check {out}"), file=sys.stderr)


def _read(file: str) -> bytes:
    from webant.authoring.importing.pasted import LARGEST_SITEMAP

    if file == "-":
        return sys.stdin.buffer.read(LARGEST_SITEMAP + 1)
    if file.lstrip().startswith("{") and '"' in file:
        raise Mistake("this is a sitemap's text, not a file; save it in one, or give - and paste it")
    try:
        with Path(file).open("rb") as opened:
            return opened.read(LARGEST_SITEMAP + 1)
    except OSError as error:
        raise Mistake(f"the sitemap {quoted(file)} cannot be read: {error.strerror}") from error


def _write(path: Path, rule: str) -> None:
    try:
        opened = path.open("xb")
    except FileExistsError:
        raise Mistake(f"{path} exists already; remove it, or name another file") from None
    except OSError as error:
        raise Mistake(f"{path} cannot be made: {error.strerror}; name another file") from error
    try:
        with opened:
            opened.write(rule.encode())
    except OSError as error:
        path.unlink()
        raise Mistake(f"{path} cannot be written: {error.strerror}; name another file") from error
