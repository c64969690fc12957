"""The routes for clicks in the page, and for changes to fields, rows and links."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from webant.authoring.selectors.names import identifier, is_name
from webant.authoring.wizard.session import Session
from webant.authoring.wizard.sketch import DATABASE, PASSWORD, Column, Sketch
from webant.console.pages import page
from webant.console.wizard.answers import parts
from webant.console.wizard.works import This
from webant.console.words import _
from webant.errors import Mistake, Trouble
from webant.values.types import WIZARD_TYPES

router = APIRouter(prefix="/{key}")
Text = Annotated[str, Form()]
Number = Annotated[int, Form(ge=0)]


@router.post("/view")
def view(
    request: Request,
    work: This,
    step: Annotated[Literal["fields", "links", "site", "save"] | None, Form()] = None,
    aim: Annotated[str | None, Form(pattern=r"^(field|rows|next|link|lists|go|[0-9]{1,3})$")] = None,
    detail: Annotated[int | None, Form(ge=-1)] = None,
    again: Annotated[bool, Form()] = False,
) -> Response:
    """`detail` -1 is the list. With `again`, the pages are fetched anew."""
    with work.lock:
        if again:
            work.rest()
        work.step, work.aim = step or work.step, aim or "field"
        if detail is not None:
            work.detail = detail if detail >= 0 and work.sketch.link else None
        if work.aim.isdigit():
            is_detail = _column(work.sketch, int(work.aim)).place == "detail"
            work.detail = (work.detail or 0) if is_detail else None
        elif work.aim != "field":
            work.detail = None
        return parts(request, work)


@router.post("/point")
def point(request: Request, work: This, version: Text, number: Number) -> Response:
    with work.lock:
        before, aim = work.sketch, work.aim
        if aim.isdigit():
            _column(before, int(aim))
        sketch, detail = work.running().ask(Session.point, before, work.detail, version, number, aim)
        work.take(sketch)
        work.detail, work.aim = detail, "rows" if aim == "rows" else "field"
        work.step = "fields" if aim in ("field", "link") else work.step
        return parts(request, work, _change(before, sketch))


@router.post("/offer")
def offer(request: Request, work: This) -> Response:
    """It may fetch for some seconds, so the work is not held meanwhile."""
    with work.lock:
        process = work.running()
    try:
        columns = process.ask(Session.suggestion, work.sketch).columns
    except (Mistake, Trouble):
        columns = []
    return page(request, "wizard/offer.html", columns=columns)


@router.post("/accept")
def accept(request: Request, work: This) -> Response:
    with work.lock:
        work.take(work.running().ask(Session.suggestion, work.sketch))
        return parts(request, work, _("The suggested fields are in. Remove those that you do not need."))


@router.post("/go")
def go_to(request: Request, work: This, address: Text) -> Response:
    with work.lock:
        work.take(work.running().ask(Session.go, work.sketch, address))
        return parts(request, work)


@router.post("/rows")
def change_rows(
    request: Request, work: This, how: Annotated[Literal["wider", "narrower", "single"], Form()]
) -> Response:
    with work.lock:
        before = work.sketch
        work.take(work.running().ask(Session.change_rows, before, how))
        work.aim, work.detail = "field", None
        return parts(request, work, _change(before, work.sketch))


def _change(before: Sketch, after: Sketch) -> str | None:
    known = {one.name: one.place for one in before.columns}
    if after.rows and (left := [name for name in after.at("page") if known.get(name) == "row"]):
        return _("Now outside the rows, and so the same in every record: %(name)s") % {"name": ", ".join(left)}
    added = [one.name for one in after.columns if one.name not in known]
    return _("Added the field %(name)s.") % {"name": ", ".join(added)} if added else None


@router.post("/column")
def change_column(
    request: Request, work: This, number: Number, name: Text = "", kind: Text = "", how: Text = ""
) -> Response:
    """One of `name`, `kind` (a type, and perhaps a locale after it) and `how` (remove, or as for the session)."""
    with work.lock:
        _column(work.sketch, number)
        if how and how != "remove":
            work.take(work.running().ask(Session.change_column, work.sketch, number, how))
            return parts(request, work)
        with work.changing() as sketch:
            column = sketch.columns[number]
            if how:
                del sketch.columns[number]
                if not (sketch.columns or sketch.link):
                    sketch.rows, sketch.data_rows, sketch.is_single = None, None, False
                work.aim = "field"
            elif kind:
                _retype(column, *kind.partition(" ")[::2])
            else:
                _rename(sketch, column, name.strip())
        return parts(request, work)


def _column(sketch: Sketch, number: int) -> Column:
    if number >= len(sketch.columns):
        raise Mistake(_("That field is no longer there. Reload this page."))
    return sketch.columns[number]


def _retype(column: Column, kind: str, locale: str) -> None:
    pick = column.pick
    if kind not in WIZARD_TYPES:
        raise Mistake(_("These values are missing or wrong: %(names)s") % {"names": "kind"})
    is_text = kind == "text"
    column.pick = replace(pick, type=None if is_text else kind, locale=locale or None, format=None, reading=None)


def _rename(sketch: Sketch, column: Column, typed: str) -> None:
    name = typed if is_name(typed) else identifier(typed)
    if not name:
        raise Mistake(_("A field's name begins with a letter, and has only letters, digits and _."))
    if name in (PASSWORD, DATABASE, *(one.name for one in sketch.columns if one is not column)):
        raise Mistake(_("The name %(name)s is taken. Choose another.") % {"name": name})
    sketch.key, column.name = name if sketch.key == column.name else sketch.key, name


@router.post("/unlink")
def unlink(request: Request, work: This, which: Annotated[Literal["next", "link", "lists"], Form()]) -> Response:
    with work.changing() as sketch:
        setattr(sketch, which, None)
    return parts(request, work)


@router.post("/undo")
def undo(request: Request, work: This) -> Response:
    with work.lock:
        if work.history:
            work.keep(work.history.pop())
        work.aim = "field"
        return parts(request, work)
