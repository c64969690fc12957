"""A random site over many nights, on which real changes are mixed with captchas, notices, dead pages and cut files.

After each night every row of every target is the site's true one or the last good one, and none that the site has is
lost. After a night without a fault, the targets equal the site and the exit code is 0.
"""

import os
import random
from hashlib import md5

import pytest

from tests.support.site import reply

SEEDS = range(int(os.environ.get("WEBANT_TEST_SEEDS", 6)))
NIGHTS, ON_A_PAGE = 12, 10
WORDS = ["oolong", "sencha", "matcha", "rooibos", "jasmine", "smoky", "spring", "misty", "龙井", "普洱", "乌龙", "茉莉"]
FIELDS = '<field name="text" css=".text"/><field name="price" css=".price" type="decimal"/>'
RECORDS = {
    "follow": f'<follow css="li a" page="item"/>NEXT</page><page name="item"><record name="r" KEY><field name="name" css="h1"/>{FIELDS}</record>',
    "open": f'<record name="r" css="li" KEY><field name="name" css="a"/><open css="a">{FIELDS}</open></record>NEXT',
    "inline": f'<record name="r" css="li" KEY><field name="name" css="a"/>{FIELDS}</record>NEXT',
}
CAPTCHA = "<html><title>Just a moment...</title><body><form><h1>Checking your browser</h1><p>Ray ID {}</p></form></body></html>"
NOTICE = '<h1>系统维护中，请稍后再试</h1><div class="text">We are back at {}.</div>'


def rule(way, is_keyed, is_ranged):
    start = '<start url="{{ site }}list/{{ n }}" page="list"><range name="n" from="1"/></start>'
    filters = RECORDS[way].replace("KEY", 'key="name"' * is_keyed)
    return f"""<rule version="1" name="shop"><param name="site"/>
        {start if is_ranged else '<start url="{{ site }}list/1" page="list"/>'}
        <page name="list">{filters.replace("NEXT", '<follow css="a.next" page="list"/>' * (not is_ranged))}</page>
        <publish record="r" table="r" missing="delete"/><publish record="r" file="r.jsonl" missing="delete"/></rule>"""


class Shop:
    def __init__(self, dice, way):
        self.dice, self.way, self.made, self.theme, self.faults = dice, way, 0, 0, {}
        self.items = {}
        for _ in range(dice.randint(42, 55)):
            self.add()

    def words(self, count):
        return " ".join(self.dice.choices(WORDS, k=count))

    def add(self):
        self.made += 1
        item = {self.made: (f"{self.words(2)} {self.made}", self.words(12), self.dice.randint(100, 999))}
        self.items = item | self.items if self.dice.random() < 0.7 else self.items | item

    def change(self):
        dice = self.dice
        for number in dice.sample(sorted(self.items), dice.choice((0, 1, 4))):
            del self.items[number]
        share = dice.choice((0, 0.1, 1))
        for number, (name, text, _) in self.items.items():
            if dice.random() < share:
                self.items[number] = (name, self.words(12) if share < 1 else text, dice.randint(100, 999))
        for _ in range(dice.choice((0, 1, 4))):
            self.add()
        self.theme += dice.random() < 0.2

    def spoil(self):
        """A notice in the theme stands on several pages, since one new page with it could as well be a new item."""
        dice = self.dice
        kind = dice.choice(("captcha", "notice", "dead", "cut", "empty"))
        # Nothing tells an empty or dead last page from the list's end, and a range has no link to it.
        lists = [f"/list/{n}" for n in range(1, -(-len(self.items) // ON_A_PAGE))]
        items = [f"/item/{n}" for n in self.items]
        if self.way == "inline" or kind == "empty" or dice.random() < 0.4:
            self.faults = dict.fromkeys(dice.sample(lists, dice.choice((1, 1, len(lists)))), kind)
        else:
            self.faults = dict.fromkeys(
                dice.sample(items, dice.choice((8, 20, len(items)) if kind == "notice" else (1, 8, len(items)))), kind
            )

    def themed(self, title, body):
        frames = (
            "<div id=top>Shop</div><table><tr><td>{}</table>",
            "<header><nav>Shop</nav></header><main>{}</main><footer>Bye</footer>",
        )
        return f"<html><head><title>{title}</title></head><body>{frames[self.theme % 2].format(body)}</body></html>"

    def details(self, item):
        return f'<div class="text">{item[1]}</div><b class="price">{item[2]}</b>'

    def page(self, path, *, is_empty=False):
        kind, number = path.split("/")[1:]
        if kind == "item":
            item = self.items.get(int(number))
            return item and self.themed(item[0], f"<h1>{item[0]}</h1>{self.details(item)}")
        rest = list(self.items.items())[(int(number) - 1) * ON_A_PAGE :]
        rows = "".join(
            f'<li><a href="/item/{n}">{item[0]}</a>{self.details(item) * (self.way == "inline")}</li>'
            for n, item in rest[: ON_A_PAGE * (not is_empty)]
        )
        onward = f'<a class="next" href="/list/{int(number) + 1}">next</a>' * (len(rest) > ON_A_PAGE and not is_empty)
        return self.themed("Teas", f"<ul>{rows}</ul>{onward}") if rest else None

    def answer(self, hit):
        fault = self.faults.get(hit.path)
        body = self.page(hit.path, is_empty=fault == "empty")
        if fault == "captcha":
            return CAPTCHA.format(md5(str(hit.at).encode()).hexdigest())
        if fault == "notice":
            return self.themed("Shop", NOTICE.format(hit.at))
        if fault == "cut":
            return body[: body.rindex("</b>" if "</b>" in body else "</a></li>") - 1]
        if not body or fault == "dead":
            return None
        tag = f'"{md5(body.encode()).hexdigest()}"'
        return reply(status=304) if hit.headers.get("if-none-match") == tag else reply(body, ETag=tag)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_row_is_the_true_one_or_the_last_good_one(job, serve, seed):
    dice, way = random.Random(seed), list(RECORDS)[seed % 3]
    source = rule(way, is_keyed=seed % 2 == 0, is_ranged=dice.random() < 0.4)
    shop = Shop(dice, way)
    site = serve({"*": shop.answer})
    job.hurried()
    before, was_faulty = set(), True
    for night in range(NIGHTS):
        shop.faults = {}
        if night:
            shop.change()
        # A page that is dead on two nights running is believed to be gone.
        if night and dice.random() < 0.6:
            shop.spoil()
            shop.faults = {} if was_faulty and "dead" in shop.faults.values() else shop.faults
        process = job.start(*job.arguments(source, site))
        said = f"night {night}, {sorted(shop.faults.items())[:3]} of {len(shop.faults)}: {process.communicate(timeout=120)}"
        true, code = set(shop.items.values()), process.returncode
        # What has gone on several faulty nights is removed at once, and may be enough to hold the run.
        gone = {name for name, _, _ in before} - {name for name, _, _ in true}
        if not shop.faults and job.report["status"] == "held" and len(gone) > max(10, len(before) / 5):
            said, code = job.command("accept", job.out), 0
        table = job.sql("SELECT name, text, price FROM r")
        assert sorted(table) == sorted(tuple(one.values()) for one in job.records()), said
        if shop.faults:
            names = [name for name, _, _ in table]
            # A new record whose opened page is dead is stored without that page's values.
            is_dead_open = way == "open" and "dead" in shop.faults.values()
            bare = {
                (name, None, None) for name, _, _ in true if is_dead_open and name not in {one[0] for one in before}
            }
            assert set(table) - true - before - bare == set(), said
            assert {name for name, _, _ in before} & {name for name, _, _ in true} - set(names) == set(), said
            assert len(names) == len(set(names)), said
        else:
            assert (sorted(table), code) == (sorted(true), 0), said
        before, was_faulty = set(table), bool(shop.faults)
