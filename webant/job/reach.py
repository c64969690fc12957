"""What a rule would touch, worked out without running it."""

import re

from webant.language.model import Rule
from webant.language.templates import Template


def reach(rule: Rule) -> dict[str, list[str]]:
    defaults = {param.name: param.default for param in rule.params}

    def host(url: Template) -> str:
        """The origin as written. A param at its head is named, with its default."""
        head = re.match(r"\{\{\s*([\w-]+)\s*\}\}", url.source)
        if head and head[1] in defaults:
            default = defaults[head[1]]
            rest = re.match(r"[^/?#]*", url.source[head.end() :])
            tail = f' followed by "{rest[0]}"' if rest and rest[0] and not (default or "").endswith("/") else ""
            return f'the param "{head[1]}"' + (f" (default {default})" if default else "") + tail * bool(default)
        origin = re.match(r"\w+://(?:\{\{.*?\}\}|[^/?#])*", url.source)
        return origin[0] if origin else url.source

    addresses = [start.url for start in rule.starts] + [prefix.url for prefix in rule.boundary]
    return {
        "params": [one.name if one.default is None else f"{one.name} (default {one.default!r})" for one in rule.params],
        "hosts": list(dict.fromkeys(map(host, addresses))),
        "files": [publish.destination for publish in rule.publishes if publish.driver == "file"],
        "tables": [publish.destination for publish in rule.publishes if publish.driver == "table"],
    }
