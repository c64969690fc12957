"""Whether a rule that has changed may still have what an order hands it."""

from webant.errors import Mistake, Trouble
from webant.job.inputs.rule_loader import is_url, load_rule
from webant.language.model import Rule
from webant.language.reader import read_rule
from webant.reasons import Reason, word
from webant.scheduling.ledger import ledger
from webant.scheduling.orders import Order, refuse_unfit
from webant.scheduling.rule_check import refuse_slow
from webant.scheduling.workspace import Workspace
from webant.sharing.changes import reach_changes
from webant.values.terminal import printable

_OF_REQUESTS = {"hosts", "starts", "boundary", "login", "requests", "browser", "secrets", "sends"}
_OF_PLACES = {"reads", "files", "tables", "queries", "content"}
_SHOWN = 8


class Overreach(Mistake):
    """A rule has changed, and needs approval."""


def new_reach(workspace: Workspace, order: Order, rule: Rule) -> list[Reason]:
    """What the rule could do with the order's secrets, databases, folders and private addresses that the version
    which they were chosen for could not. So a mended selector changes nothing, and neither does reaching less.
    """
    if order.digest == rule.digest:
        return []
    places = {*rule.params_of("database"), *rule.params_of("folder")}
    has_file = order.params_file or order.node
    has_places = order.database or (places if has_file else places & {*order.params, *order.secrets})
    if not (has_places or order.secrets or order.allow or (has_file and rule.params_of("secret"))):
        return []
    headings = _OF_REQUESTS | _OF_PLACES if has_places else _OF_REQUESTS
    changes = reach_changes(_ordered(workspace, order), rule)
    added = ((one.heading, entry) for one in changes if one.heading in headings for entry in one.added)
    return [Reason("common.at", place=word(heading), reason=entry).with_texts(printable) for heading, entry in added]


def refuse_new_reach(workspace: Workspace, order: Order, rule: Rule, *, is_scheduled: bool) -> None:
    if added := new_reach(workspace, order, rule):
        how = Reason("schedule.approve") if is_scheduled else Reason("schedule.start_again")
        remedy = Reason("schedule.if_intended", how=how)
        shown = added[:_SHOWN] + [Reason("schedule.and_more", count=len(added) - _SHOWN)] * (len(added) > _SHOWN)
        head = Reason("schedule.overreach", file=rule.file)
        raise Overreach(Reason.joined([head, *(Reason("schedule.indented", line=line) for line in shown), remedy]))


def obstacle(workspace: Workspace, order: Order) -> Mistake | Trouble | None:
    """Why a schedule with this order would be refused now. A rule on the web is not fetched to find out."""
    try:
        if not is_url(order.rule):
            refuse_slow(order.rule)
            rule = load_rule(order.rule)
            refuse_new_reach(workspace, order, rule, is_scheduled=True)
            refuse_unfit(workspace, order, rule)
    except (Mistake, Trouble) as error:
        return error
    return None


def _ordered(workspace: Workspace, order: Order) -> Rule | None:
    with ledger(workspace) as db:
        row = db.execute("SELECT source FROM rules WHERE digest = ?", (order.digest,)).fetchone()
    try:
        return read_rule(row[0], order.rule, needs_publish=False) if row else None
    except Mistake:
        return None
