"""Short ways to launch a rule and to wait for it."""

from tests.conftest import wait_until
from tests.support.rules import rule
from tests.support.site import page
from webant.scheduling.launches import History
from webant.scheduling.orders import Order

KEY = "k3y 'with\" $igns\\ 密"
KEYED = rule(more='<param name="key" type="secret"/>').replace(
    '<start url="{{ site }}" page="p"/>',
    '<start url="{{ site }}" page="p"><query name="key" value="{{ key }}"/></start>',
)


def order(workspace, site, source=None, job="one", **options):
    (workspace.rules / "site.xml").write_text(source or rule(), encoding="utf-8")
    return Order("site", job, {"site": getattr(site, "url", site)}, **options)


def ended(workspace, launch):
    number = getattr(launch, "id", launch)
    wait_until(lambda: not History(workspace).launch(number).is_open, 120, pause=0.05)
    return History(workspace).launch(number)


def held(gate, text="late"):
    return lambda _: gate.wait(120) and page(text)


def files_holding(workspace, text):
    return [path.name for path in workspace.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
