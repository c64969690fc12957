from typing import TYPE_CHECKING, Any

from webant.cli.arguments import AsJson, print_json, print_lines
from webant.errors import Mistake
from webant.reasons import Reason, for_terminal

if TYPE_CHECKING:
    from webant.drivers.registry import Role


def drivers(as_json: AsJson = False) -> None:
    """List the installed sources and targets, with their options."""
    from webant.drivers.registry import ROLES, installed

    found = {f"{role}s": [_described(role, name) for name in installed(role)] for role in ROLES}
    if as_json:
        print_json(found)
        return
    lines = []
    for heading, group in found.items():
        lines.append(heading.capitalize())
        for one in group:
            lines += [
                f"  {one['name']} ({one['package']}): {for_terminal(one['fault'] or one['summary'])}",
                f"    {one['use']}",
            ]
            for option in one["options"]:
                kind = " or ".join(option["choices"]) or option["type"]
                default = "optional" if option["default"] is None else f"default {option['default']}"
                need = "required" if option["required"] else default
                lines.append(f"      {option['name']} ({kind}, {need})  {option['help']}".rstrip())
    print_lines(*lines)


def _described(role: "Role", name: str) -> dict[str, Any]:
    from webant.drivers.options import options_of
    from webant.drivers.registry import installed, load_driver
    from webant.language.drivers import WITH_ATTRIBUTES

    entry = installed(role)[name]
    traits = WITH_ATTRIBUTES[role].get(name)
    use = traits.usage if traits else f'<{"start" if role == "source" else "publish"} driver="{name}">'
    package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
    described: dict[str, Any] = {
        "name": name,
        "package": package,
        "use": use,
        "summary": "",
        "options": [],
        "fault": None,
    }
    try:
        driver = load_driver(role, name)
        described["summary"] = (driver.__doc__ or "").strip().partition("\n")[0]
        described["options"] = [
            one._asdict()
            | {"default": one.default if isinstance(one.default, str | int | float | None) else str(one.default)}
            for one in options_of(driver).values()
        ]
    except Mistake as mistake:
        described |= {"fault": Reason.of(mistake), **Reason.of(mistake).as_data()}
    return described
