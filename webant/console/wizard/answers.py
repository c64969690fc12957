"""What the wizard's routes answer with: all its parts, as they are now."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fastapi import Request, Response

from webant.authoring.wizard.preview import SHOWN_RECORDS, Sight
from webant.authoring.wizard.rule_text import rule_text
from webant.authoring.wizard.session import Desk
from webant.authoring.wizard.sketch import Unfit
from webant.console.pages import page
from webant.console.wizard.works import Work
from webant.console.words import _
from webant.errors import Mistake, Trouble
from webant.reasons import Reason
from webant.scheduling.vault import Vault


def parts(request: Request, work: Work, said: str | None = None) -> Response:
    """`said` tells what has just happened."""
    with work.lock:
        sight = _sight(work)
        if sight.trouble and work.other_starts and not _has_answered(Reason.of(sight.trouble)):
            work.keep(replace(work.sketch, start=work.other_starts.pop(0)))
            sight = _sight(work)
        work.other_starts = []
        sketch = work.sketch
        return page(
            request,
            "wizard/parts.html",
            work=work,
            sketch=sketch,
            sight=sight,
            said=said,
            most=SHOWN_RECORDS,
            xml=rule_text(sketch) if sketch.columns and work.step == "save" else "",
            connections=Vault(request.app.state.workspace).entries("connection") if work.step == "save" else [],
        )


def _has_answered(trouble: Reason) -> bool:
    return any("status" in one.arguments for one in trouble.walk())


def _sight(work: Work) -> Sight:
    try:
        return work.running().ask(Desk.sight, work.sketch, work.detail)
    except (Mistake, Trouble) as error:
        return Sight(work.sketch.start, trouble=Reason.of(error), asks_for_login=work.lacks_password)


@contextmanager
def explained(work: Work) -> Iterator[None]:
    """Holds the work, and puts in words why something cannot be done on its page."""
    try:
        with work.lock:
            yield
    except Unfit as unfit:
        raise Mistake(_reasons()[str(unfit)]) from None


def _reasons() -> dict[str, str]:
    return {
        "another site": _("That link leads outside this site. To collect from there, begin a new rule with it."),
        "elsewhere": _("This field is read elsewhere. Click a value in the part of the page where it is marked."),
        "finds nothing": _("This field is not tied to one place in the page. Use Correct to choose one."),
        "has a field": _("That value has a field already."),
        "has changed": _("The page has changed since it was shown. Click again."),
        "leads nowhere": _("That link works only by script or has no address of its own, so it cannot be followed."),
        "no link": _("That is not a link. Click one that would open another page."),
        "no list": _("No list was found there. Click a value in one of the rows that repeat."),
        "no login form": _("No form with a password was found there. Give the address of the site's login page."),
        "no narrower": _("The rows cannot be made narrower."),
        "no selector": _("Nothing tells that part of the page from those around it. Try the part next to it."),
        "no selector for both": _("No selector reads both values. Make a second field for this one."),
        "no value": _("There is no text, link or image there. Click the value itself."),
        "no wider": _("It cannot be made wider."),
        "not in a row": _("That is outside the rows. Click inside one of them."),
        "acts": _("That link may sign you out or change the site."),
    }
