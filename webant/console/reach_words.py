"""The commonest entries of a rule's reach in the console's language. All of the rule's own text stays in them."""

from collections.abc import Iterable

from webant.console.sayings import reworded
from webant.console.words import _
from webant.sharing.reach.reach import Reach


def reach_in_words(reached: Reach) -> Reach:
    return {heading: in_words(heading, entries) for heading, entries in reached.items()}


def in_words(heading: str, entries: Iterable[str]) -> list[str]:
    """Any other entry stays in English."""
    sayings = _sayings(heading)
    return [reworded(entry, sayings) for entry in entries]


def _sayings(heading: str) -> dict[str, str]:
    match heading:
        case "params":
            return {
                r"(?P<name>\S+) \(a secret\)": _("%(name)s (a secret)"),
                r"(?P<name>\S+) \(a database\)": _("%(name)s (a database)"),
                r"(?P<name>\S+) \(a folder\)": _("%(name)s (a folder)"),
                r"(?P<name>\S+) \(default (?P<value>.*)\)": _("%(name)s (default %(value)s)"),
            }
        case "hosts":
            return {
                r"(?P<host>[^(]+) \(you give (?P<name>\w+)\)": _("%(host)s (you give %(name)s)"),
                r"(?P<host>[^(]+) \((?P<name>\w+) is (?P<value>\S+) unless you give it\)": _(
                    "%(host)s (%(name)s is %(value)s unless you give it)"
                ),
                "any public host in the hostlist": _("any public host in the hostlist"),
                "any public host that a list or a plug-in names": _("any public host that a list or a plug-in names"),
                "any public host, for what a rendered page loads": _("any public host, for what a rendered page loads"),
                "any public host, for downloads": _("any public host, for downloads"),
                "any public host, for what the mirrored pages use": _(
                    "any public host, for what the mirrored pages use"
                ),
                "any public host, to check links": _("any public host, to check links"),
                "any host that a page links to is put on the hostlist": _(
                    "any host that a page links to is put on the hostlist"
                ),
            }
        case "secrets":
            return {
                r"(?P<name>\S+) goes as (?P<key>\S+) to (?P<host>.+)": _("%(name)s goes as %(key)s to %(host)s"),
                r"(?P<name>\S+) goes in the header (?P<key>\S+) to (?P<host>.+)": _(
                    "%(name)s goes in the header %(key)s to %(host)s"
                ),
                r"(?P<name>\S+) goes in the login to (?P<host>.+)": _("%(name)s goes in the login to %(host)s"),
            }
        case "boundary":
            return {
                "the folders of its starts": _("the folders of its starts"),
                "the hosts of its starts": _("the hosts of its starts"),
                "not with the regex (?P<text>.+)": _("not with the regex %(text)s"),
                "not with (?P<text>.+)": _("not with %(text)s"),
            }
        case "requests":
            return {
                "may change the site through links that act: (?P<what>.+)": _(
                    "may change the site through links that act: %(what)s"
                ),
            }
        case "browser":
            return {
                "runs the site's scripts in Chromium, with your login if it has one": _(
                    "runs the site's scripts in Chromium, with your login if it has one"
                ),
                "clicks (?P<what>.+)": _("clicks %(what)s"),
            }
        case "pace":
            return {
                r"(?P<count>\d+) requests to a host at a time": _("%(count)s requests to a host at a time"),
                r"(?P<seconds>\S+) s between requests": _("%(seconds)s s between requests"),
            }
        case "files" | "tables":
            return {
                r"(?P<what>.+) \(deletes missing records\)": _("%(what)s (deletes missing records)"),
                r"(?P<what>.+) \(marks missing records\)": _("%(what)s (marks missing records)"),
                "downloads, in files/": _("downloads, in files/"),
                "a copy of the site, in mirror/": _("a copy of the site, in mirror/"),
                "those of the site index": _("those of the site index"),
                r"(?P<what>\S+) in the database (?P<name>\w+)": _("%(what)s in the database %(name)s"),
                r"(?P<what>\S+) in the folder (?P<name>\w+)": _("%(what)s in the folder %(name)s"),
            }
        case "queries":
            return {
                "(?P<query>.+) in --db": _("%(query)s in the database for tables"),
            }
    return {}
