import json

from tests.support.site import page

RULE = """<rule version="1" name="all"><param name="site"/><start url="{{ site }}" page="any"/><boundary start="folder"/>
<categories><category name="Physics" words="quantum"/></categories>
<page name="any"><follow page="any"/><index css=".x"><field name="title" css="b"/></index><mirror/><links/><classify/></page></rule>"""


def test_try_shows_what_a_page_gives_to_each_filter_and_keeps_to_its_folder(job, serve):
    text = page("Tea <b>leaves</b>", "b", "/c") + '<img src="a.png"><a href="https://lab.example/">Quantum</a>'
    site = serve({"/docs/a": text})
    (job.folder / "all.xml").write_text(RULE)
    arguments = ("try", "all.xml", f"{site.url}docs/a")
    tried = json.loads(job.command(*arguments, "--json"))
    assert [link["skipped"] for link in tried["links"]] == [None, "outside the boundary", "outside the boundary"]
    noted = tried["noted"]
    assert (noted["index"]["title"], noted["index"]["text"]) == ("leaves", "Tea leaves")
    assert noted["mirror"]["files"] == noted["index"]["images"] == [f"{site.url}docs/a.png"]
    assert len(noted["links"]["addresses"]) == 4
    assert {"category": "Physics", "url": "https://lab.example/"} in noted["classify"]["links"]
    printed = job.command(*arguments)
    assert [part for part in ("<index>", "Tea leaves", "<mirror>", "<links>", "Physics") if part not in printed] == []
    assert set(site.paths) == {"/docs/a"}
