"""The commonest messages of a run in the console's words and language, where a button stands for a command."""

from webant.console.sayings import reworded
from webant.console.slips import slips
from webant.console.words import _

_MOST_LINES = 20


def plainly(message: str) -> str:
    """Line by line, and also the slips in a form. Any other message stays as it was given."""
    sayings = _sayings() | slips()
    return "\n".join(reworded(line, sayings) for line in message.split("\n", _MOST_LINES))


def _sayings() -> dict[str, str]:
    some = r"(?P<count>[\d,]+) of (?P<all>[\d,]+) pages"
    mend = "any .* page that was read; mend it, .*"
    return {
        "outside the boundary": _("Outside the rule's boundary"),
        "stop-list": _("On the rule's stop-list"),
        r"robots\.txt": _("The site's robots.txt forbids it"),
        "depth limit": _("Past the rule's depth limit"),
        "pages limit": _("The run had reached its limit of pages"),
        "seconds limit": _("The run had reached its time limit"),
        "of a kind that no filter reads": _("A kind of file that the rule does not read"),
        "it would sign out": _("It would sign out"),
        "its address names an action, .*": _("Its address names an action, so it may change the site"),
        "its address has a form token, .*": _("Its address has a form token, so it may change the site"),
        "its page shows it as a button, .*": _("Its page shows it as a button, so it may change the site"),
        "unchanged, so its stored results were used": _("It had not changed, so its stored results were used"),
        "no start names it and no follow .*": _("The rule neither starts at it nor followed a link to it"),
        "and it would be skipped: (?P<reason>.+)": _("It would be skipped: %(reason)s"),
        r"(?:.+ is )?a private address; .* --allow (?P<address>\S+)": _(
            "%(address)s is a private address. To let the rule reach it, add it in the run form's Options."
        ),
        "HTTP (?P<status>404|410)": _("The site has no such page (HTTP %(status)s)"),
        "HTTP (?P<status>401|403)": _("The site denies access (HTTP %(status)s)"),
        "HTTP 429": _("The site asks for fewer requests (HTTP 429)"),
        r"HTTP (?P<status>5\d\d)": _("The site's server is in trouble (HTTP %(status)s)"),
        'the required field "(?P<field>[^"]+)" has no value': _("The required field %(field)s has no value"),
        r"the start (?P<url>\S+) could not be read: (?P<reason>.+)": _("The start %(url)s was not read. %(reason)s"),
        f"the site refused {some}": _("The site refused %(count)s of %(all)s pages."),
        f"{some} are suspect, .*": _("%(count)s of %(all)s pages are suspect. What they gave before is kept."),
        f"{some} failed; webant retry .*": _("%(count)s of %(all)s pages failed. A retry fetches only those."),
        "the run found no record; .*": _("The run found no record. Open the rule, and try it on a page."),
        f'the field "(?P<field>[^"]+)" has no value on {mend}': _(
            "The field %(field)s is empty on every page. The site may have changed."
        ),
        f'the record "(?P<record>[^"]+)" found nothing by .* on {mend}': _(
            "The record %(record)s is on no page. The site may have changed."
        ),
        "its process was killed, or the machine was restarted": _("Its process was killed, or the machine restarted."),
        "no host is waiting; .*": _("No host is waiting. Add or queue one under Hosts."),
    }
