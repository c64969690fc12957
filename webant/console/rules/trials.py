"""Testing, trying and repairing what the editor holds."""

import json
import re
import shutil
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response

from webant.console.jobs.defaults import addresses_in
from webant.console.messages import IN_A_TRIAL, said
from webant.console.pages import Here, go, page
from webant.console.rules.lookup import Named, Shown, Typed, own_file
from webant.console.words import _
from webant.drivers import processes
from webant.errors import Mistake, Trouble
from webant.reasons import Reason
from webant.scheduling.isolation import apart
from webant.scheduling.workspace import Workspace
from webant.sharing.own_rules import rewrite, write_files
from webant.sharing.review import changed_lines, replayed
from webant.sharing.rule_files import holding
from webant.sharing.rule_list import Listed
from webant.sharing.trees import Bundle
from webant.values.codec import from_json, text_of, to_json
from webant.values.terminal import printable

_TEST_SECONDS = 60
_COMMAND_SECONDS = 300


class Trying(Typed):
    params: dict[str, str]
    url: str = ""
    page: str = ""
    allow: str = ""
    """Private addresses, with blanks or commas between them."""
    keep: bool = False
    """Whether the page becomes one of the saved pages."""


@dataclass(frozen=True)
class _Repair:
    """A rule's files, by their paths in its folder."""

    before: Mapping[str, bytes]
    after: Mapping[str, bytes]


@asynccontextmanager
async def _sweeping(app: FastAPI) -> AsyncIterator[None]:
    """A killed console leaves its drafts, which may hold a password that was typed for a trial."""
    with suppress(OSError):
        for folder in app.state.workspace.private().glob("draft-*"):
            # Another console may be at work on a newer one.
            if time.time() - folder.stat().st_mtime > _COMMAND_SECONDS:
                shutil.rmtree(folder)
    yield


router = APIRouter(prefix="/rules/{name}", lifespan=_sweeping)
_repairs = Shown[_Repair]()


@router.post("/test")
def test(request: Request, name: str, listed: Named, typed: Typed) -> Response:
    pages = apart(partial(replayed, typed.over(listed.source), listed.file.name, name), _TEST_SECONDS)
    return page(request, "rules/tested.html", pages=pages, text_of=text_of, in_words=_in_words)


@router.post("/try")
def try_page(request: Request, here: Here, listed: Named, trying: Trying) -> Response:
    if not re.match(r"(?i)(https?|ftps?)://", address := trying.url.strip()):
        raise Mistake(_("Give the whole address of a page, beginning with https:// or http://."))
    options = [f"--page={trying.page}"] * bool(trying.page) + ["--save"] * trying.keep
    with _draft(here, listed, Bundle(trying.over(listed.source), {})) as draft:
        file = _saved_file(listed, trying) if trying.keep else draft
        tried = _command(draft.parent, trying, "try", *options, "--", str(file), address)
    return page(request, "rules/tried.html", tried=tried, text_of=text_of, in_words=_in_words)


@router.post("/repair")
def propose_repair(request: Request, here: Here, name: str, listed: Named, trying: Trying) -> Response:
    """A copy is repaired, so that applying it needs no second look at a site that may have changed again."""
    _saved_file(listed, trying)
    bundle = listed.bundle()
    if not bundle.pages:
        raise Mistake(_("A repair needs pages that were saved while the rule worked, and this rule has none."))
    with _draft(here, listed, bundle) as draft:
        proposal = _command(draft.parent, trying, "repair", "--write", "--", str(draft))
        files = (one for one in draft.parent.rglob("*") if one.is_file())
        after = {one.relative_to(draft.parent).as_posix(): one.read_bytes() for one in files}
    key = _repairs.keep(_Repair(bundle.files(listed.name), after)) if proposal["written"] else None
    lines = changed_lines(bundle.source, after[draft.name])
    return page(request, "rules/repair.html", proposal=proposal, lines=lines, key=key, name=name, in_words=_in_words)


@router.post("/repair/{key}")
def apply_repair(request: Request, name: str, listed: Named, key: str) -> Response:
    repair, file = _repairs.get(key), own_file(listed)
    with holding(file.parent):
        if listed.bundle().files(listed.name) != repair.before:
            raise Trouble(_("The rule has changed since this repair was proposed, so nothing was changed."))
        rewrite(file, repair.after[file.name])
        write_files(file.parent, {path: data for path, data in repair.after.items() if path != file.name})
        for path in repair.before.keys() - repair.after.keys():
            (file.parent / path).unlink()
    return go(request, "rules", name, notice=_("The repair is applied."))


def _in_words(coded: dict[str, Any]) -> str:
    """The reason of a member of a command's JSON, which was read with exact decimals."""
    return said(json.loads(to_json(coded)), IN_A_TRIAL)


def _saved_file(listed: Listed, typed: Typed) -> Path:
    file = own_file(listed)
    if typed.over(listed.source) != listed.source:
        raise Mistake(_("Save the rule first."))
    return file


@contextmanager
def _draft(here: Workspace, listed: Listed, bundle: Bundle) -> Iterator[Path]:
    """The rule's file in a folder that lasts as long as the context."""
    with TemporaryDirectory(prefix="draft-", dir=here.private()) as folder:
        with holding(Path(folder)):
            write_files(Path(folder), bundle.files(listed.name))
        Path(folder, ".lock").unlink(missing_ok=True)
        yield Path(folder, f"{listed.name}.xml")


def _command(folder: Path, trying: Trying, command: str, *arguments: str) -> dict[str, Any]:
    """What it prints with --json. The params go by a file in `folder`, since others can read a command line."""
    file = folder / ".params"
    quoted = {name: re.sub(r"['\\]", r"\\\g<0>", value) for name, value in trying.params.items() if value}
    file.write_text("".join(f"{name}='{value}'\n" for name, value in quoted.items()), "utf-8")
    options = ["--json", f"--params={file}", *(f"--allow={one}" for one in addresses_in(trying.allow))]
    words, left = [command, *options, *arguments], folder / ".reason"
    try:
        ended, error = processes.run_webant(words, left, input=b"", capture_output=True, timeout=_COMMAND_SECONDS)
    except TimeoutExpired:
        raise Trouble(_("The site has not answered in time. Try again later.")) from None
    except ValueError:
        raise Mistake(_("Give the whole address of a page, beginning with https:// or http://.")) from None
    finally:
        file.unlink()
    told = from_json(ended.stdout) if ended.stdout.startswith(b"{") else None
    if not isinstance(told, dict):
        error = error or Reason.of(ended.stderr.decode(errors="replace").strip())
        error = error.with_texts(lambda text: printable(text.replace(str(folder / "_")[:-1], "")))
        raise (Mistake if ended.returncode == Mistake.exit_code else Trouble)(said(error, IN_A_TRIAL))
    return told
