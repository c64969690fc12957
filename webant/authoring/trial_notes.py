"""What `webant try` shows of a page's <index>, <mirror>, <links> and <classify>."""

from webant.authoring.trial import Trial, Tried
from webant.values.codec import Names, Value


def noted(trial: Trial, tried: Tried) -> dict[str, dict[str, Value]]:
    """By the filter's name, for those that ran on the page."""
    shown = noted_alone(tried.extracted.notes)
    if "classify" in tried.extracted.notes:
        from webant.sitewide.catalogue.explanation import sort_page

        entries = sort_page(trial, tried, {})
        shown["classify"] = {"links": [{name: one[name] for name in ("category", "url")} for one in entries]}
    return shown


def noted_alone(notes: Names) -> dict[str, dict[str, Value]]:
    """Those that need nothing but the page."""
    shown = {}
    if note := notes.get("index"):
        shown["index"] = {"kind": note["kind"] or None, "title": note["title"], "text": "\n".join(note["texts"])}
        shown["index"] |= note.get("tags", {}) | {name: note[name] for name in ("headings", "fields")}
        shown["index"]["images"] = [url for url, _, _ in note["images"]]
    if note := notes.get("mirror"):
        shown["mirror"] = {"files": [url for url, role in note.roles.items() if role != "link"]}
    if note := notes.get("links"):
        shown["links"] = {"addresses": [*note.texts, *note.faulty]}
    return shown
