"""Shows the offers of webant rules add and update, and asks."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from webant.cli.safe_text import plain, print_entries, print_error, print_plain_json
from webant.errors import Mistake, Trouble
from webant.language.model import Rule
from webant.sharing.changes import Change, credit_changes, credits, reach_changes
from webant.sharing.offers import Offer, accept, refuse_unfit
from webant.sharing.proof import Proof
from webant.sharing.reach.reach import Reach, reach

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
        told: dict[str, object] = {"name": label, "outcome": "refused", "fault": None}
        try:
            offer = make()
            told |= _described(offer) if as_json else {}
            told["outcome"] = _settled(offer, consent, as_json)
            code = max(code, told["outcome"] == "declined")
        except (Mistake, Trouble) as error:
            told["fault"], code = str(error), max(code, error.exit_code)
            if not as_json:
                print_error(error)
        results.append(told)
    if as_json:
        print_plain_json({"rules": results})
    return int(code)


def _settled(offer: Offer, consent: Consent, as_json: bool) -> str:
    name = offer.rule.name

    def say(text: str) -> None:
        if not as_json:
            print(plain(text), flush=True)

    if offer.is_current and not (consent.force and offer.overwrites):
        say(
            f"{name} is up to date"
            + (", but for your own changes." if offer.replaces and offer.replaces.edited else ".")
        )
        return "current"
    if not as_json:
        _show(offer)
    if consent.digests and offer.digest not in consent.digests:
        raise Trouble(f'"{name}" has the digest {offer.digest}, which is not the one given, so it was not installed')
    refuse_unfit(offer, overwrite=consent.force, ignore_tests=consent.ignore_tests)
    if not consent.yes:
        if as_json or not (sys.stdin and sys.stdin.isatty()):
            say(f"{name} was not installed, since there is no terminal to ask at; to install it, add --yes")
            return "declined"
        if not _agrees(f"{'Update' if offer.replaces else 'Install'} {plain(name)}? [y/N] "):
            say(f"{name} was not installed.")
            return "declined"
    accept(offer, overwrite=consent.force, ignore_tests=consent.ignore_tests)
    say(f"Updated {offer.file}." if offer.replaces else f"Installed {offer.file}. To run it: webant run {name}")
    return "updated" if offer.replaces else "installed"


def _agrees(question: str) -> bool:
    """The question is seen also when the output is piped."""
    sys.stdout.flush()
    print(question, end="", file=sys.stdout if sys.stdout.isatty() else sys.stderr, flush=True)
    with suppress(UnicodeError):
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    return False


def about_entries(rule: Rule) -> Reach:
    """Short, so that they cannot push anything off the screen."""
    stated = credits(rule) | {"about": [rule.about.description] * bool(rule.about.description)}
    stated |= {heading: ["not stated"] for heading in ("author", "licence") if not stated[heading]}
    return {heading: list(map(_short, texts)) for heading, texts in stated.items()}


def proof_entries(proof: Proof) -> Reach:
    if not proof.failures:
        passed = f"it passes on its {proof.pages} saved page{'s' * (proof.pages != 1)}"
        return {"tests": [passed if proof.pages else "none: it has no saved pages"]}
    more = len(proof.failures) - _FAILURES_SHOWN
    return {"tests": ["it FAILS:", *map(_short, proof.failures[:_FAILURES_SHOWN]), *[f"and {more} more"] * (more > 0)]}


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CREDIT else f"{text[:_LONGEST_CREDIT]}..."


def _show(offer: Offer) -> None:
    old, origins = offer.replaces and offer.replaces.receipt, [str(offer.receipt.origin)]
    if old and old.origin != offer.receipt.origin:
        origins.append(f"before: {old.origin}")
    entries = about_entries(offer.rule)
    for change in credit_changes(offer.old_rule, offer.rule) if offer.old_rule else ():
        now, before = (_short("".join(texts)) or "not stated" for texts in (change.added, change.removed))
        entries[change.heading] = [now, f"before: {before}"]
    print(plain(f"{offer.rule.name}, for {offer.file}"))
    print_entries(entries | {"from": origins, "digest": [offer.digest]} | proof_entries(offer.proof))
    print_entries({"note": offer.notes, "replaces": [f"your changes to {path}" for path in offer.overwrites]})
    if not offer.old_rule:
        print("It reaches:")
        _print_reach(reach(offer.rule))
    elif changed := reach_changes(offer.old_rule, offer.rule):
        print("Its reach changes:")
        _print_reach(dict(map(_signed, changed)))
    else:
        print("Its reach is the same.")


def _print_reach(entries: Reach) -> None:
    """Padding could scroll what matters out of sight."""
    print_entries(entries)
    if sum(len(text) // 70 + 1 for texts in entries.values() for text in texts) > _SCREEN_LINES:
        print("That is more than a screen: read it from the top.")


def _signed(change: Change) -> tuple[str, list[str]]:
    return change.heading, [*(f"- {text}" for text in change.removed), *(f"+ {text}" for text in change.added)]


def _described(offer: Offer) -> dict[str, object]:
    old, new = offer.old_rule, offer.rule
    return {
        "name": new.name,
        "file": str(offer.file),
        **asdict(new.about),
        "origin": offer.receipt.origin,
        "digest": offer.digest,
        "tests": offer.proof,
        "reach": reach(new),
        "changes": credit_changes(old, new) + reach_changes(old, new) if offer.replaces else None,
        "overwrites": offer.overwrites,
        "notes": offer.notes,
    }
