import typer

from webant.cli.arguments import AsJson, RuleName
from webant.cli.safe_text import plain, print_entries, print_error, print_plain_json
from webant.language.faults import FaultyRule
from webant.reasons import Reason


def check(rule: RuleName, as_json: AsJson = False) -> None:
    """Find every fault in a rule, or show what it reaches."""
    from webant.job.inputs.rule_loader import load_rule
    from webant.sharing.reach.reach import as_codes, reach

    try:
        sound = load_rule(rule)
    except FaultyRule as error:
        if as_json:
            faults = [
                {"file": error.file, "line": fault.line, "message": fault.message} | fault.message.as_data()
                for fault in error.faults
            ]
            print_plain_json({"ok": False, "faults": faults})
        else:
            print_error(error)
        raise typer.Exit(error.exit_code) from error
    reached = reach(sound)
    if as_json:
        print_plain_json(
            {"ok": True, "faults": [], "rule": sound.name, "reach": reached, "reach_codes": as_codes(reached)}
        )
        return
    print(plain(Reason("rule.no_faults", file=sound.file)))
    print_entries(reached)
