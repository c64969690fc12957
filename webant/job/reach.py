"""What a rule would touch, worked out without running it."""

import re

from webant.language.model import Linking, Publish, Rule
from webant.language.templates import Template


def reach(rule: Rule) -> dict[str, list[str]]:
    defaults = {param.name: param.default for param in rule.params}

    def host(url: Template) -> str:
        """The origin as written, with all that could change it, and the default of any param in it."""
        found = re.match(r"(?:\w+://)?(?:\{\{.*?\}\}|\{%.*%\}|\{#.*#\}|[^/?#])*", url.source, re.DOTALL)
        written = found[0] if found and "{%" not in url.source else url.source
        used = [name for name in defaults if name in url.names and re.search(rf"\b{re.escape(name)}\b", written)]
        notes = [
            f"{name} is {defaults[name]} unless you give it" if defaults[name] else f"you give {name}" for name in used
        ]
        return written + f" ({', '.join(notes)})" * bool(notes)

    login = rule.login
    addresses = [start.url for start in rule.starts] + [prefix.url for prefix in rule.boundary]
    inside = " and ".join(dict.fromkeys(map(host, [prefix.url for prefix in rule.boundary] or addresses)))
    sent: list[tuple[Template | None, str]] = [
        (one.value, f"in the header {one.name} to {inside}") for one in rule.headers
    ]
    for start in rule.starts:
        sent += [(pair.value, f"as {pair.name} to {host(start.url)}") for pair in start.sending.pairs]
    for link in rule.filters():
        sent += (
            [(pair.value, f"as {pair.name} to {inside}") for pair in link.sending.pairs]
            if isinstance(link, Linking)
            else []
        )
    if login:
        addresses += [login.url] if login.url else []
        parts = (
            login.url,
            login.user,
            login.password,
            *(pair.value for pair in (*login.sending.pairs, *login.session)),
        )
        elsewhere = ", or where its form points among the hosts above" * bool(login.form)
        sent += [(part, f"in the login to {host(login.url or rule.starts[0].url)}{elsewhere}") for part in parts]
    secrets = [
        f"{name} goes {where}" for template, where in sent if template for name in sorted(template.names & rule.secrets)
    ]
    return {
        "params": [one.name if one.default is None else f"{one.name} (default {one.default!r})" for one in rule.params],
        "hosts": list(dict.fromkeys(map(host, addresses))),
        "secrets": list(dict.fromkeys(secrets)),
        "files": [_written(publish) for publish in rule.publishes if publish.driver == "file"],
        "tables": [_written(publish) for publish in rule.publishes if publish.driver == "table"],
    }


def _written(publish: Publish) -> str:
    return publish.destination + " (deletes missing records)" * (publish.missing == "delete")
