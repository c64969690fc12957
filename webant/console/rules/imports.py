"""Importing and updating: the source is reviewed, and what was shown is what is then installed."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from webant.console.messages import said
from webant.console.pages import go, page
from webant.console.rules.lookup import Shown, fit_name
from webant.console.words import _
from webant.errors import Mistake, Trouble
from webant.scheduling.isolation import apart
from webant.sharing.editor_text import retyped
from webant.sharing.offers import accept
from webant.sharing.review import Review, Wish, review
from webant.sharing.rule_list import list_rules

router = APIRouter(prefix="/rules/.import")

_SECONDS = 60
_reviews = Shown[Review]()


class Asked(BaseModel):
    file: UploadFile | None = None
    text: str = ""
    address: str = ""
    ref: str = ""
    only: str = ""
    update: str = ""


@router.get("")
def ask(request: Request, update: str = "") -> Response:
    return page(request, "rules/import.html", asked=Asked(update=update), reason=None)


@router.post("")
def look(request: Request, asked: Annotated[Asked, Form()]) -> Response:
    try:
        return _reviewed(request, _wish(asked))
    except (Mistake, Trouble) as error:
        return page(request, "rules/import.html", 400, asked=asked, reason=said(error))


def _wish(asked: Asked) -> Wish:
    wish = Wish(asked.address.strip(), None, asked.ref.strip() or None, asked.only.strip() or None)
    wish = replace(wish, update=asked.update or None)
    if asked.file and asked.file.filename:
        return replace(wish, place=asked.file.filename, data=asked.file.file.read())
    if asked.text.strip():
        return replace(wish, place=_("pasted text"), data=retyped(b"", asked.text))
    if not (wish.place or wish.update):
        raise Mistake(_("Choose a file, paste a text or give an address."))
    return wish


def _reviewed(request: Request, wish: Wish) -> Response:
    return go(request, "rules", ".import", _reviews.keep(apart(partial(review, wish), _SECONDS)))


@router.get("/{key}")
def show(request: Request, key: str) -> Response:
    return _shown(request, key, None)


def _shown(request: Request, key: str, reason: str | None) -> Response:
    found, installed = _reviews.get(key), {one.name: one for one in list_rules() if one.kind == "installed"}
    shown = {"review": found, "key": key, "installed": installed, "reason": reason}
    return page(request, "rules/review.html", 400 if reason else 200, **shown)


@router.post("/{key}/again")
def look_again(
    request: Request,
    key: str,
    only: Annotated[str, Form()],
    name: Annotated[str, Form()] = "",
    update: Annotated[str, Form()] = "",
) -> Response:
    """At one rule whose name is taken: under another name, or as an update."""
    wish = _reviews.get(key).wish
    try:
        return _reviewed(request, replace(wish, update=update) if update else _renaming(wish, only, name))
    except (Mistake, Trouble) as error:
        return _shown(request, key, said(error))


def _renaming(wish: Wish, only: str, name: str) -> Wish:
    return replace(wish, only=only, name=fit_name(name))


@router.post("/{key}/install")
def install(
    request: Request,
    key: str,
    number: Annotated[int, Form(ge=0)],
    overwrite: Annotated[bool, Form()] = False,
    ignore_tests: Annotated[bool, Form()] = False,
) -> Response:
    found = _reviews.get(key)
    try:
        if number >= len(found.offered):
            raise Mistake(_("There is no such page."))
        parcel = found.offered[number].parcel
        if (parcel.proof.failures and not ignore_tests) or (parcel.overwrites and not overwrite):
            raise Mistake(_("Nothing was installed. Tick the box under the warning to install it all the same."))
        accept(parcel, overwrite=overwrite, ignore_tests=ignore_tests)
    except (Mistake, Trouble) as error:
        return _shown(request, key, said(error))
    notice = (_("%(name)s is updated.") if parcel.replaces else _("%(name)s is installed.")) % {"name": parcel.name}
    if len(found.offered) + len(found.refused) > 1:
        return go(request, "rules", ".import", key, notice=notice)
    return go(request, "rules", parcel.name, notice=notice)
