"""What differs between two versions of a rule, for whoever must trust the new one."""

from dataclasses import dataclass

from webant.language.model import Rule
from webant.reasons import Reason
from webant.sharing.reach.reach import Reach, reach


@dataclass(frozen=True, slots=True)
class Change:
    heading: str
    removed: tuple[Reason, ...]
    added: tuple[Reason, ...]


def credits(rule: Rule) -> Reach:
    about = rule.about
    stated = {"author": about.author, "licence": about.license, "revision": about.revision}
    return {heading: [Reason.of(text)] if text and text.strip() else [] for heading, text in stated.items()}


def changes(old: Reach, new: Reach) -> list[Change]:
    found = []
    for heading, entries in new.items():
        before, after = set(old.get(heading, ())), set(entries)
        removed = tuple(entry for entry in old.get(heading, ()) if entry not in after)
        added = tuple(entry for entry in entries if entry not in before)
        if removed or added:
            found.append(Change(heading, removed, added))
    return found


def reach_changes(old: Rule | None, new: Rule) -> list[Change]:
    """Against no rule, all is new."""
    return changes(reach(old) if old else {}, reach(new))


def credit_changes(old: Rule | None, new: Rule) -> list[Change]:
    return changes(credits(old) if old else {}, credits(new))
