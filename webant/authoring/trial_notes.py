"""What `webant try` shows of a page's <index>, <mirror>, <links> and <classify>."""

from webant.authoring.trial import Trial, Tried
from webant.extraction.contexts import mentions_in
from webant.sitewide.catalogue.output import KIND, weights_by_path
from webant.sitewide.catalogue.pages import Page
from webant.sitewide.catalogue.sorter import Embed, Sorter
from webant.values.codec import Names, Value


def noted(trial: Trial, tried: Tried) -> dict[str, dict[str, Value]]:
    """By the filter's name, for those that ran on the page."""
    shown = noted_alone(tried.extracted.notes)
    if "classify" in tried.extracted.notes:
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


def sort_page(
    trial: Trial, tried: Tried, weights: dict[str, float], embed: Embed | None = None
) -> list[dict[str, Value]]:
    """The page's history is `weights`, over those of the rule's start if it is one."""
    rule, boundary = trial.plan.rule, trial.site.boundary
    if trial.url:
        boundary.start_redirects(trial.url, tried.url)
    note = tried.extracted.notes.get(KIND)
    own = weights_by_path(rule, trial.start.weights) if trial.start else {}
    page = Page(tried.url, mentions_in(note) if note else [], start_weights=own | weights)
    sorter = Sorter(rule.categories, [page], boundary.contains, embed)
    return [sorter.record(entry, explained=True) for entry in sorter.entries()]
