import typer

from webant.cli.arguments import AsJson, RuleName, print_json


def check(rule: RuleName, as_json: AsJson = False) -> None:
    """Find every fault in a rule, or show what it reaches."""
    from webant.job.loading import load_rule
    from webant.job.reach import reach
    from webant.job.summary import printable
    from webant.language.faults import FaultyRule

    try:
        sound = load_rule(rule)
    except FaultyRule as error:
        if not as_json:
            raise
        faults = [{"file": error.file, "line": fault.line, "message": fault.message} for fault in error.faults]
        print_json({"ok": False, "faults": faults})
        raise typer.Exit(error.exit_code) from error
    reached = reach(sound)
    if as_json:
        print_json({"ok": True, "faults": [], "rule": sound.name, "reach": reached})
        return
    print(f"{sound.file}: no faults")
    for name, entries in reached.items():
        for number, entry in enumerate(entries):
            print(printable(f"  {'' if number else name.capitalize():<9}{entry}"))
