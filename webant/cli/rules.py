import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.cells import cell_len

from webant.cli.arguments import AsJson
from webant.cli.safe_text import padded, plain, print_entries, print_error, print_plain_json
from webant.errors import Mistake, Trouble
from webant.language.model import About
from webant.reasons import Reason, for_terminal

if TYPE_CHECKING:
    from webant.sharing.rule_list import Listed

app = typer.Typer(help="List, share and install rules.", no_args_is_help=True, rich_markup_mode=None)

_MARKS = {"hidden": "sharing.hidden", "edited": "sharing.edited", "fault": "sharing.faulty"}

Named = Annotated[str, typer.Argument(metavar="RULE", help="A rule's name or file.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Ref = Annotated[str | None, typer.Option("--ref", metavar="REF", help="A repository's branch, tag or commit.")]
Force = Annotated[bool, typer.Option("--force", help="Even if your changes to its files are lost.")]
IgnoreTests = Annotated[bool, typer.Option("--ignore-tests", help="Even if it fails on its saved pages.")]
Digests = Annotated[
    list[str] | None, typer.Option("--digest", metavar="DIGEST", help="Install only what has a digest given here.")
]


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List your own, the installed and the built-in rules."""

    from webant.sharing.rule_list import list_rules

    listed = list_rules()
    described = list(map(_described, listed))
    if as_json:
        print_plain_json({"rules": described})
        return
    width = max((cell_len(plain(one.name)) for one in listed), default=0)
    for one, told in zip(listed, described, strict=True):
        marks = [plain(Reason(code)) for mark, code in _MARKS.items() if told[mark]]
        said = plain(Reason("sharing.see_show", file=one.file) if told["fault"] else str(told["description"]))
        said = f"({', '.join(marks)}) " * bool(marks) + (said if len(said) <= 60 or marks else f"{said[:57]}...")
        print(f"{padded(plain(one.name), width)}  {padded(plain(one.kind_in_words), 9)}  {said[:200]}".rstrip())


@app.command()
def show(rule: Named, as_json: AsJson = False) -> None:
    """Show who wrote a rule, where it came from and what it reaches."""
    from webant.cli.offers import about_entries
    from webant.sharing.reach.reach import as_codes, reach
    from webant.sharing.rule_list import find

    listed = find(rule)
    if as_json:
        told = _described(listed)
        reached = None if told["fault"] else reach(listed.rule)
        print_plain_json(told | {"reach": reached, "reach_codes": reached and as_codes(reached)})
        raise typer.Exit(Mistake.exit_code * bool(told["fault"]))
    print(plain(Reason("sharing.shown", name=listed.name, kind=listed.kind_in_words, file=listed.file)))
    try:
        print_entries({"from": [listed.receipt.origin.described], "edited": listed.edited} if listed.receipt else {})
        print_entries(about_entries(listed.rule))
    except Mistake as mistake:
        print_error(mistake)
        raise typer.Exit(mistake.exit_code) from None
    print(for_terminal(Reason("reach.it_reaches")))
    print_entries(reach(listed.rule))


@app.command()
def add(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A rule's file, a pack, a folder, an https URL or a git repository.")
    ],
    rule: Annotated[
        list[str] | None, typer.Option("--rule", metavar="NAME", help="One of its rules; repeat it.  [default: all]")
    ] = None,
    ref: Ref = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Install it under this name.")] = None,
    yes: Yes = False,
    digest: Digests = None,
    ignore_tests: IgnoreTests = False,
    as_json: AsJson = False,
) -> None:
    """Check and test someone's rules, show what they reach, and install them."""

    from webant.cli.offers import Consent, settle
    from webant.sharing.offers import offer_new
    from webant.sharing.origins import fetched

    with fetched(source, ref) as supply:
        paths = list(dict.fromkeys(map(supply.tree.choose, rule)) if rule else supply.tree.rules)
        if name is not None and len(paths) > 1:
            raise Mistake(Reason("sharing.name_for_one", count=len(paths)))
        offers = {path: partial(offer_new, supply, path, name) for path in paths}
        raise typer.Exit(settle(offers, Consent(yes, digest or [], ignore_tests), as_json))


@app.command()
def update(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="[default: all installed]")] = None,
    source: Annotated[
        str | None, typer.Option("--from", metavar="SOURCE", help="Fetch it from here, now and later.")
    ] = None,
    ref: Ref = None,
    yes: Yes = False,
    digest: Digests = None,
    force: Force = False,
    ignore_tests: IgnoreTests = False,
    as_json: AsJson = False,
) -> None:
    """Fetch installed rules again, show what has changed in their reach, and install that."""

    from webant.cli.offers import Consent, settle
    from webant.sharing.offers import offer_update
    from webant.sharing.origins import Fetcher
    from webant.sharing.rule_list import find_installed, list_rules

    if not names and (source or ref or force):
        raise Mistake(Reason("sharing.options_need_name"))
    chosen = list(map(find_installed, names)) if names else [one for one in list_rules() if one.kind == "installed"]
    if not (chosen or as_json):
        print(for_terminal(Reason("sharing.none_installed")))
    with Fetcher() as fetcher:
        offers = {str(one.file): partial(offer_update, one, fetcher, source, ref) for one in chosen}
        raise typer.Exit(settle(offers, Consent(yes, digest or [], ignore_tests, force), as_json))


@app.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An installed rule.")],
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Remove what webant rules add has installed. Job folders stay."""
    from webant.sharing import offers
    from webant.sharing.rule_list import find_installed

    installed = find_installed(name)
    kept = offers.remove(installed, force=force)
    if as_json:
        print_plain_json({"removed": str(installed.file), "kept": list(map(str, kept))})
    else:
        stay = Reason("sharing.own_files_stay", parent=kept[0].parent) if kept else ""
        print(plain(Reason.joined([Reason("sharing.removed", file=installed.file), stay], " ")))


@app.command()
def pack(
    rule: Named,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: NAME.zip]")] = None,
    ignore_tests: IgnoreTests = False,
    as_json: AsJson = False,
) -> None:
    """Put a rule and its saved pages in one file, to pass on."""
    from webant.cli.offers import proof_entries
    from webant.sharing.own_rules import packed, write_pack
    from webant.sharing.rule_list import find

    listed = find(rule)
    data, proof = packed(listed)
    file = out if out and not out.is_dir() else (out or Path()) / f"{listed.rule.name}.zip"
    if proof.failures and not ignore_tests:
        failures = [failure.with_texts(plain) for failure in proof.failures]
        raise Trouble(Reason("sharing.fails_saved_pages", file=listed.file, failures=failures))
    write_pack(data, file)
    if as_json:
        print_plain_json({"pack": str(file), "bytes": len(data), "tests": proof.as_data()})
        return
    print(plain(Reason("sharing.packed", file=listed.file, pack=file, count=len(data))))
    print_entries(proof_entries(proof))
    if not listed.rule.about.license:
        print(for_terminal(Reason("sharing.no_licence")), file=sys.stderr)


def _described(listed: "Listed") -> dict[str, object]:
    """A fault takes the place of what it keeps from being known."""

    told: dict[str, object] = {"name": listed.name, "kind": listed.kind, "file": str(listed.file)}
    told |= asdict(About())
    told |= {"hidden": listed.is_hidden, "origin": None, "edited": [], "fault": None, "fault_code": None}
    try:
        told |= {"origin": listed.receipt and listed.receipt.origin, "edited": listed.edited}
        told |= asdict(listed.rule.about)
    except Mistake as mistake:
        told |= {"fault": str(mistake), "fault_code": Reason.of(mistake).as_data()}
    return told
