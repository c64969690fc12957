from tests.support.rules import rule
from tests.support.site import page


def test_home_offers_a_beginning_and_then_the_latest_jobs(console, job, serve):
    assert "See the examples" in console.get("/")
    job.out = job.folder / "out" / "news"
    job.run(rule(), serve({"/": page("a")}))
    home = console.get("/")
    assert ('/jobs/news"' in home, 'name="url"' in home, "See the examples" in home) == (True, True, False)
