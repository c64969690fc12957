"""A maintenance notice with status 200 replaces nothing in the index, the mirror or the catalogue."""

import itertools

from tests.end_to_end.test_mirror import contents, tagged
from tests.support.site import page

RULE = """<rule version="1" name="all"><param name="site"/><start url="{{ site }}" page="any"/>
<categories><category name="Link"/></categories><publish record="catalogue" file="r.jsonl"/>
<page name="any"><follow page="any"/><index/><mirror/><classify/></page></rule>"""
TEAS = ("oolong", "sencha", "matcha", "rooibos")


def routes():
    leaves = {f"/{name}": tagged(page(f"about {tea}", "/")) for name, tea in zip("abcd", TEAS, strict=True)}
    below = {"/a": tagged(page("about a", "/", "deep")), "/deep": page("deep")}
    return leaves | below | {"/": page("home", *"abcd", "https://else.example/")}


def outputs(job):
    return job.sql("SELECT page, text FROM pages ORDER BY page"), contents(job), [one["url"] for one in job.records()]


def test_pages_that_differed_and_now_have_one_body_stay_until_that_is_accepted(job, serve):
    site = serve(routes())
    job.run(RULE, site)
    before = outputs(job)
    site.routes |= dict.fromkeys(("/a", "/b", "/c"), tagged(page("back soon", "/")))
    for _ in range(2):
        assert "3 of 6 pages are suspect" in job.run(RULE, site, code=1)
        assert outputs(job) == before
    job.command("accept", job.out)
    assert "back soon" in contents(job)[next(path for path in contents(job) if path.endswith("b.html"))].decode()
    assert [path for path, _ in outputs(job)[0]] == ["/", "/a", "/d"]


def test_a_notice_may_give_the_time_or_be_the_whole_site(job, serve):
    site, seconds = serve(routes()), itertools.count()
    job.run(RULE, site)
    before = outputs(job)
    timed = dict.fromkeys(("/b", "/c", "/d"), lambda hit: page(f"down since {next(seconds)}", "/"))
    for site.routes, code in ((routes() | timed, 1), (routes(), 0), ({"*": page("back soon", "/")}, 1)):
        job.run(RULE, site, code=code)
        assert outputs(job) == before


def test_pages_that_differ_only_in_numbers_may_all_change(job, serve):
    site = serve({"/": page("home", *"123"), "*": lambda hit: page(f"item {hit.path} {'new' * hit.number}")})
    job.run(RULE, site)
    job.run(RULE, site)
    assert job.sql("SELECT count(*) FROM pages WHERE text LIKE '%new'") == [(3,)]
