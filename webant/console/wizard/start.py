"""From an address to an open wizard."""

import re
from itertools import count
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from webant.authoring.suggesting.suggestion import rule_name
from webant.authoring.wizard.addresses import meant_by
from webant.authoring.wizard.sketch import Sketch
from webant.console.pages import Here, go, page
from webant.console.wizard.works import All, This
from webant.console.words import _
from webant.language.file_names import folded
from webant.sharing.rule_list import list_rules

router = APIRouter()
_CREDENTIALS = re.compile(r"^(\s*\w+://)?[^/?#]*@")


@router.get("")
def ask_for_address(request: Request, works: All, url: str = "") -> Response:
    return page(request, "wizard/begin.html", typed=url, reason=None, unfinished=works.unfinished())


@router.post("")
def begin(request: Request, works: All, here: Here, url: Annotated[str, Form()] = "") -> Response:
    if not (starts := meant_by(url)):
        typed = _CREDENTIALS.sub(r"\1", url)
        reason = _(
            "That is not a web address. Copy it from your browser's address bar, as in https://example.org/news/"
        )
        if typed != url:
            reason = _("Leave the user name and password out of the address. The wizard will ask for them.")
        return page(request, "wizard/begin.html", 400, typed=typed, reason=reason, unfinished=works.unfinished())
    # A rule's name is also that of its job, whose records would be mixed with an earlier one's.
    taken = {folded(one.name) for one in list_rules()} | {folded(one.name) for one in here.out.glob("*")}
    name = rule_name(starts[0])
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    work = works.begin(Sketch(starts[0], next(one for one in names if folded(one) not in taken)))
    work.other_starts = starts[1:]
    work.running()
    return go(request, "wizard", work.key)


@router.get("/saved")
def saved(request: Request, rule: str) -> Response:
    filled = {name: value for name, value in request.query_params.items() if name.startswith(("param.", "secret."))}
    return page(request, "wizard/saved.html", rule=rule, filled=filled)


@router.get("/{key}")
def show(request: Request, work: This) -> Response:
    """Its script asks for the rest."""
    return page(request, "wizard/wizard.html", work=work)


@router.post("/{key}/discard")
def discard(request: Request, works: All, work: This) -> Response:
    works.discard(work.key)
    return go(request, "wizard", notice=_("The unfinished rule has been discarded."))
