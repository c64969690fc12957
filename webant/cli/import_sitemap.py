import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from webant.cli.arguments import AsJson, print_json, print_lines
from webant.errors import Mistake, quoted
from webant.reasons import Reason, word


def import_sitemap(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An exported sitemap, or - for standard input.")],
    out: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="A new file for the rule.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a Web Scraper sitemap into a rule."""

    from webant.authoring.importing import converting

    imported = converting.import_sitemap(_read(file), Reason("import.standard_input") if file == "-" else file)
    if out:
        _write(out, imported.rule)
    if as_json:
        print_json(asdict(imported) | {"notes": [asdict(one) | one.message.as_data() for one in imported.notes]})
    elif not out:
        sys.stdout.buffer.write(imported.rule.encode())
        sys.stdout.flush()
    for note in imported.notes:
        print_lines(Reason("common.at", place=word("note"), reason=note.reason), file=sys.stderr)
    if out:
        print_lines(f"Wrote {out}. See what it reaches with: webant check {out}", file=sys.stderr)


def _read(file: str) -> bytes:
    from webant.authoring.importing.pasted import LARGEST_SITEMAP

    if file == "-":
        return sys.stdin.buffer.read(LARGEST_SITEMAP + 1)
    if file.lstrip().startswith("{") and '"' in file:
        raise Mistake(Reason("import.text_not_file"))
    try:
        with Path(file).open("rb") as opened:
            return opened.read(LARGEST_SITEMAP + 1)
    except OSError as error:
        raise Mistake(Reason("import.unreadable", file=quoted(file), error=error.strerror)) from error


def _write(path: Path, rule: str) -> None:
    try:
        opened = path.open("xb")
    except FileExistsError:
        raise Mistake(Reason("cli.file_exists", path=path)) from None
    except OSError as error:
        raise Mistake(Reason("cli.file_not_made", path=path, error=error.strerror)) from error
    try:
        with opened:
            opened.write(rule.encode())
    except OSError as error:
        path.unlink()
        raise Mistake(Reason("cli.file_not_written", path=path, error=error.strerror)) from error
