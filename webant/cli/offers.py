"""Shows the offers of webant rules add and update, and asks."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from webant.cli.safe_text import plain, print_entries, print_error, print_plain_json
from webant.errors import Mistake, Trouble
from webant.language.model import Rule
from webant.reasons import Reason, for_terminal
from webant.sharing.changes import Change, credit_changes, credits, reach_changes
from webant.sharing.offers import Offer, accept, refuse_unfit
from webant.sharing.proof import Proof
from webant.sharing.reach.reach import as_codes, reach

_LONGEST_CREDIT = 300
_FAILURES_SHOWN = 10
_SCREEN_LINES = 24


@dataclass(frozen=True)
class Consent:
    """What the options allow."""

    yes: bool
    digests: Sequence[str]
    ignore_tests: bool
    force: bool = False


def settle(offers: Mapping[str, Callable[[], Offer]], consent: Consent, as_json: bool) -> int:
    """Make each offer in turn, and give the exit code. One that fails does not stop the rest."""
    results, code = [], 0
    for label, make in offers.items():
        told: dict[str, object] = {"name": label, "outcome": "refused", "fault": None, "fault_code": None}
        try:
            offer = make()
            told |= _described(offer) if as_json else {}
            told["outcome"] = _settled(offer, consent, as_json)
            code = max(code, told["outcome"] == "declined")
        except (Mistake, Trouble) as error:
            told |= {"fault": str(error), "fault_code": Reason.of(error).as_data()}
            code = max(code, error.exit_code)
            if not as_json:
                print_error(error)
        results.append(told)
    if as_json:
        print_plain_json({"rules": results})
    return int(code)


def _settled(offer: Offer, consent: Consent, as_json: bool) -> str:
    name = offer.rule.name

    def say(text: Reason) -> None:
        if not as_json:
            print(plain(text), flush=True)

    if offer.is_current and not (consent.force and offer.overwrites):
        is_edited = offer.replaces and offer.replaces.edited
        say(Reason("sharing.up_to_date_but_edited" if is_edited else "sharing.up_to_date", name=name))
        return "current"
    if not as_json:
        _show(offer)
    if consent.digests and offer.digest not in consent.digests:
        raise Trouble(Reason("sharing.other_digest", name=name, digest=offer.digest))
    refuse_unfit(offer, overwrite=consent.force, ignore_tests=consent.ignore_tests)
    if not consent.yes:
        if as_json or not (sys.stdin and sys.stdin.isatty()):
            say(Reason("sharing.no_terminal", name=name))
            return "declined"
        if not _agrees(Reason("sharing.ask_update" if offer.replaces else "sharing.ask_install", name=name)):
            say(Reason("sharing.declined", name=name))
            return "declined"
    accept(offer, overwrite=consent.force, ignore_tests=consent.ignore_tests)
    say(
        Reason("sharing.updated", file=offer.file)
        if offer.replaces
        else Reason("sharing.installed", file=offer.file, name=name)
    )
    return "updated" if offer.replaces else "installed"


def _agrees(question: Reason) -> bool:
    """The question is seen also when the output is piped."""
    sys.stdout.flush()
    print(plain(question), end=" ", file=sys.stdout if sys.stdout.isatty() else sys.stderr, flush=True)
    with suppress(UnicodeError):
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    return False


def about_entries(rule: Rule) -> dict[str, list[str]]:
    """Short, so that they cannot push anything off the screen."""
    stated = credits(rule) | {"about": [Reason.of(rule.about.description)] * bool(rule.about.description)}
    stated |= {heading: [Reason("sharing.not_stated")] for heading in ("author", "licence") if not stated[heading]}
    return {heading: list(map(_short, texts)) for heading, texts in stated.items()}


def proof_entries(proof: Proof) -> dict[str, list[str]]:
    if not proof.failures:
        passed = Reason("sharing.passes", count=proof.pages)
        return {"tests": [passed if proof.pages else Reason("sharing.no_saved_pages")]}
    more = len(proof.failures) - _FAILURES_SHOWN
    rest = [Reason("sharing.and_more", more=more)] * (more > 0)
    return {"tests": [Reason("sharing.fails"), *map(_short, proof.failures[:_FAILURES_SHOWN]), *rest]}


def _short(text: str) -> str:
    text = for_terminal(text)
    return text if len(text) <= _LONGEST_CREDIT else f"{text[:_LONGEST_CREDIT]}..."


def _show(offer: Offer) -> None:
    old = offer.replaces and offer.replaces.receipt
    origins: list[str] = [offer.receipt.origin.described]
    if old and old.origin != offer.receipt.origin:
        origins.append(Reason("sharing.before", value=old.origin.described))
    entries = about_entries(offer.rule)
    for change in credit_changes(offer.old_rule, offer.rule) if offer.old_rule else ():
        now, before = (
            _short("".join(texts)) or Reason("sharing.not_stated") for texts in (change.added, change.removed)
        )
        entries[change.heading] = [now, Reason("sharing.before", value=before)]
    print(plain(Reason("sharing.offer", name=offer.rule.name, file=offer.file)))
    print_entries(entries | {"from": origins, "digest": [offer.digest]} | proof_entries(offer.proof))
    print_entries(
        {"note": offer.notes, "replaces": [Reason("sharing.your_changes", path=path) for path in offer.overwrites]}
    )
    if not offer.old_rule:
        print(for_terminal(Reason("reach.it_reaches")))
        _print_reach(reach(offer.rule))
    elif changed := reach_changes(offer.old_rule, offer.rule):
        print(for_terminal(Reason("reach.changes")))
        _print_reach(dict(map(_signed, changed)))
    else:
        print(for_terminal(Reason("reach.same")))


def _print_reach(entries: Mapping[str, Sequence[str]]) -> None:
    """Padding could scroll what matters out of sight."""
    print_entries(entries)
    if sum(len(text) // 70 + 1 for texts in entries.values() for text in texts) > _SCREEN_LINES:
        print(for_terminal(Reason("reach.over_a_screen")))


def _signed(change: Change) -> tuple[str, list[str]]:
    signed = {"-": change.removed, "+": change.added}
    return change.heading, [f"{sign} {for_terminal(one)}" for sign, some in signed.items() for one in some]


def _described(offer: Offer) -> dict[str, object]:
    old, new = offer.old_rule, offer.rule
    reached = reach(new)
    return {
        "name": new.name,
        "file": str(offer.file),
        **asdict(new.about),
        "origin": offer.receipt.origin,
        "digest": offer.digest,
        "tests": offer.proof.as_data(),
        "reach": reached,
        "reach_codes": as_codes(reached),
        "changes": credit_changes(old, new) + reach_changes(old, new) if offer.replaces else None,
        "overwrites": offer.overwrites,
        "notes": offer.notes,
        "note_codes": [note.as_data() for note in offer.notes],
    }
