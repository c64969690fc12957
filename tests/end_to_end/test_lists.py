import gzip

from tests.support.rules import rule
from tests.support.site import page, reply

LIST = '<start list="{{ site }}robots.txt" page="p"/>'
READ = '<record name="r" css=".x"><field name="text"/></record>'


def sitemap(*urls, outer="urlset", inner="url"):
    return f"<{outer}>{''.join(f'<{inner}><loc>{url}</loc></{inner}>' for url in urls)}</{outer}>".encode()


def tagged(body, **headers):
    return lambda hit: (
        reply(status=304) if hit.headers.get("if-none-match") == "1" else reply(body, ETag="1", **headers)
    )


def test_from_robots_through_nested_and_packed_sitemaps(job, serve):
    site = serve({"*": lambda hit: tagged(page(hit.path))(hit)})
    site.routes |= {
        "/robots.txt": tagged(f"User-agent: *\nSitemap: {site.url}index\n", type="text/plain"),
        "/index": tagged(sitemap("/one.gz", "/index", "/two", outer="sitemapindex", inner="sitemap")),
        "/one.gz": tagged(gzip.compress(gzip.compress(sitemap("/n/b", "/about", "/n/a"))), type="application/gzip"),
        "/two": tagged(sitemap("/n/a", "/n/c", "/n/stop")),
    }
    listing = rule(READ, '<limits depth="0"/><stop text="stop"/>', LIST.replace("page=", 'match="/n/" page='))
    job.run(listing, site)
    assert job.texts() == ["/n/b", "/n/a", "/n/c"]
    job.run(listing, site)
    assert (job.report["replayed"], job.report["pages"]["read"], len(job.texts())) == (7, 7, 3)


def test_a_list_names_other_sites_unless_that_could_give_a_secret_away(job, serve):
    other = serve({"/": page("other")})
    site = serve({"/list": reply(f"{other.url}\nnot a url\n", type="text/plain")})
    start = LIST.replace("robots.txt", "list")
    secret = '<param name="key" type="secret"/><header name="X-Key" value="{{ key }}"/>'
    assert "outside the boundary" in job.run(
        rule(READ, secret, start), site, "key=s3cret-s3cret", "--allow", other.address, code=1
    )
    assert other.hits == []
    assert "line 2" in job.run(rule(READ, start=start), site, "--allow", other.address)
    assert job.texts() == ["other"]


def test_a_notice_in_place_of_the_list_fails_the_run_and_removes_nothing(job, serve):
    site = serve({"/list": reply(sitemap("/a")), "/a": page("a")})
    listing = rule(
        READ, start=LIST.replace("robots.txt", "list"), publish='<publish record="r" file="r.jsonl" missing="delete"/>'
    )
    job.run(listing, site)
    site.routes["/list"] = "<html><body><h1>Back soon</h1></body></html>"
    assert "could not be read" in job.run(listing, site, code=1)
    assert job.texts() == ["a"]


def test_numbered_lists_until_one_is_missing(job, serve):
    site = serve({"/s1": reply(sitemap("/a")), "/s2": reply(sitemap("/b")), "/a": page("a"), "/b": page("b")})
    start = '<start list="{{ site }}s{{ n }}" page="p"><range name="n" from="1"/></start>'
    job.run(rule(READ.replace("</record>", '<field name="n" from="n"/></record>'), start=start), site)
    assert job.records() == [{"text": "a", "n": 1}, {"text": "b", "n": 2}]


def test_one_missing_sitemap_among_several_removes_nothing(job, serve):
    site = serve(
        {
            "/list": reply(sitemap("/1", "/2", outer="sitemapindex", inner="sitemap")),
            "/1": reply(sitemap("/a")),
            "/2": reply(sitemap("/b")),
            "/a": page("a"),
            "/b": page("b"),
        }
    )
    listing = rule(
        READ, start=LIST.replace("robots.txt", "list"), publish='<publish record="r" file="r.jsonl" missing="delete"/>'
    )
    job.run(listing, site)
    del site.routes["/2"]
    job.run(listing, site)
    assert (job.texts(), job.report["pages"]["dead"], site.paths.count("/b")) == (["a", "b"], 1, 2)
