"""Finds nodes by their URLs, or among the deploy targets of scrapy.cfg as scrapyd-deploy does."""

import configparser
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from webant.errors import Mistake, need_extra, quoted, suggestion
from webant.reasons import Reason
from webant.scrapyd.nodes import Node


def find_nodes(given: Sequence[str], *, every: bool = False, project: str | None = None) -> list[Node]:
    """Each node once. `every` adds all targets, and with nothing given the default target is meant."""
    need_extra("scrapyd", Reason("scrapyd.purpose"), "scrapyd_client")
    shared, targets = _targets()
    names = [part.strip() for name in given for part in ([name] if "@" in name else name.split(",")) if part.strip()]
    names += list(targets) * every
    if not names and "default" not in targets:
        raise Mistake(Reason("scrapyd.no_node"))
    nodes: dict[str, Node] = {}
    for name in names or ["default"]:
        if name in targets:
            node = _node(name, targets[name], project)
        elif "://" in name:
            # The password of scrapy.cfg goes only to the URL that it is written for.
            same = (target for target in targets.values() if target.get("url", "").rstrip("/") == name.rstrip("/"))
            node = _node(None, next(same, {"url": name, "project": shared.get("project", "")}), project)
        else:
            remedy = suggestion(name, targets, Reason("scrapyd.give_url"))
            raise Mistake(Reason("scrapyd.unknown_target", name=quoted(name.rpartition("@")[2]), remedy=remedy))
        nodes.setdefault(node.url, node)
    return list(nodes.values())


def target_names() -> list[str]:
    """None without the scrapyd extra. Raises Mistake."""
    return list(_targets()[1]) if find_spec("scrapyd_client") else []


def _targets() -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """What [deploy] gives to all, and the targets by name."""
    from scrapyd_client.utils import get_config

    try:
        config = get_config()
        sections = {name: dict(config.items(name)) for name in config.sections() if name.startswith("deploy")}
    # Their own messages would quote the line, which may be a password.
    except configparser.InterpolationError as error:
        raise Mistake(Reason("scrapyd.percent_sign", option=error.option, section=error.section)) from None
    except (configparser.Error, UnicodeError):
        raise Mistake(Reason("scrapyd.bad_config")) from None
    shared = sections.get("deploy", {})
    named = {name.removeprefix("deploy:"): shared | own for name, own in sections.items() if name.startswith("deploy:")}
    return shared, ({"default": shared} if "url" in shared else {}) | named


def _node(name: str | None, target: Mapping[str, str], project: str | None) -> Node:
    from scrapyd_client.utils import get_auth

    try:
        parts = urlsplit(target.get("url", ""))
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or "@" in parts.path + parts.query + parts.fragment:
        which = Reason("scrapyd.the_target", name=name) if name else Reason("scrapyd.a_node")
        raise Mistake(Reason("scrapyd.bad_url", which=which))
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}/"
    if parts.username:
        auth = get_auth(url, unquote(parts.username), unquote(parts.password or ""))
    else:
        auth = get_auth(url, target.get("username"), target.get("password", ""))
    login = (auth.username, auth.password) if auth else None
    return Node(f"{name} ({url})" if name else url, url, project or target.get("project") or None, login)
