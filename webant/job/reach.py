"""What a rule would touch, worked out without running it."""

import re

from webant.language.model import Field, Linking, Publish, Rule, Start
from webant.language.templates import Template, compile_template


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
    addresses = [start.url for start in rule.starts if not (start.driver or start.folder)] + [
        prefix.url for prefix in rule.boundary
    ]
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
    users: list[Start | Publish] = [*rule.starts, *rule.publishes]
    for user in users:
        sent += [(pair.value, f"to the plug-in {user.driver}") for pair in user.options]
    receivers = [(one, compile_template(one.destination, "url")) for one in rule.publishes if one.driver == "url"]
    for publish, url in receivers:
        sent += [(part, f"to the receiver {host(url)}") for part in (url, *(pair.value for pair in publish.headers))]
    downloads = [item for item in rule.filters() if isinstance(item, Field) and item.downloads]
    listed = ["any public host that a list or a plug-in names"] * any(
        (start.is_list or start.is_plug_in) and not (rule.boundary or rule.secrets or login) for start in rule.starts
    )
    secrets = [
        f"{name} goes {where}" for template, where in sent if template for name in sorted(template.names & rule.secrets)
    ]
    return {
        "params": [
            one.name + f" (a {one.type})" * (one.type in ("database", "folder"))
            if one.default is None
            else f"{one.name} (default {one.default!r})"
            for one in rule.params
        ],
        "hosts": [*dict.fromkeys(map(host, addresses)), *listed, *["any public host, for downloads"] * bool(downloads)],
        "secrets": list(dict.fromkeys(secrets)),
        "reads": [_read(start) for start in rule.starts if start.driver or start.folder],
        "files": [_written(publish) for publish in rule.publishes if publish.driver in ("file", "template")]
        + list(
            dict.fromkeys(
                f"downloads, in {f'the folder {one.folder}' if one.folder else 'files/'}" for one in downloads
            )
        ),
        "tables": [_written(publish) for publish in rule.publishes if publish.driver == "table"],
        "queries": [
            f"{_one_line(column.query)} in {one.database or '--db'}"
            for one in rule.publishes
            for column in one.columns
            if column.query
        ],
        "sends": [f'"{one.record}" records to {host(url)}' for one, url in receivers]
        + [f'"{one.record}" records to {_plug_in(one)}' for one in rule.publishes if one.is_plug_in],
    }


def _written(publish: Publish) -> str:
    place = publish.database or publish.folder
    where = f" in the {'database' if publish.database else 'folder'} {place}" if place else ""
    return publish.destination + where + " (deletes missing records)" * (publish.missing == "delete")


def _read(start: Start) -> str:
    if start.is_plug_in:
        return _plug_in(start)
    options = {pair.name: pair.value.source for pair in start.options}
    if "db" in options:
        return f"{_one_line(options['query'])} in the database {options['db']}"
    return f"the folder {start.folder or options['folder']}"


def _plug_in(user: Start | Publish) -> str:
    return " ".join([f"the plug-in {user.driver}", *(f"{pair.name}={pair.value.source!r}" for pair in user.options)])


def _one_line(query: str) -> str:
    return " ".join(query.split())
