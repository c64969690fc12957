"""What a page needs a browser for."""

from webant.authoring.importing.columns import ELEMENTS, is_clicked
from webant.authoring.importing.jquery import plain_css
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.sitemap import Selector
from webant.errors import quoted
from webant.reasons import Reason

_CLICKED = Reason("import.clicks")


def is_in_browser(one: Selector) -> bool:
    return one.scrolls or is_clicked(one) or one.type in ("ElementClick", "ActionClick", "PopupLink")


def rendering(selectors: list[Selector], notes: Notes) -> dict[str, str | None]:
    """The attributes of the page on which these run."""
    needing = [one for one in selectors if is_in_browser(one)]
    buttons: dict[str, None] = {}
    for one in needing:
        if one.type == "PopupLink":
            notes.add(one.id, Reason("import.not_clicked"))
        elif one.scrolls:
            notes.add(one.id, Reason("import.scrolls"))
        if is_clicked(one) or one.type.endswith("Click"):
            if css := plain_css(one.click or one.selector):
                buttons[css] = None
                notes.add(one.id, _CLICKED)
            else:
                notes.add(one.id, Reason("import.button_not_css", button=quoted(one.click or one.selector)))
    # What shows only after a click cannot be waited for.
    awaited = (plain_css(one.selector) for one in needing if one.type in ELEMENTS and not buttons)
    return {
        "render": "true" if needing else None,
        "wait": next(filter(None, awaited), None),
        "click": ", ".join(buttons) or None,
        "scroll": "true" if any(one.scrolls for one in needing) else None,
    }
