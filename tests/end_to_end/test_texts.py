"""Workbooks, templates and receivers, through whole commands."""

import json

import openpyxl

from tests.support.rules import rule

RECORD = """<record name="r" css="article" key="title"><field name="title" css="h1"/><field name="body" css="div" as="html"/>
    <record name="tags" css="i"><field name="tag"/></record></record>"""


def articles(**bodies):
    return "".join(f"<article><h1>{title}</h1><div>{body}</div><i>new</i></article>" for title, body in bodies.items())


def test_a_site_becomes_pages_and_a_workbook_in_a_granted_folder(job, serve):
    publish = """<publish record="r" file="posts/{{ title }}.html" folder="www" missing="delete" template="post"/>
        <publish record="r.tags" file="tags.md" folder="www"><template>
          {% for one in records %}
          - {{ one.tag }}: {{ one.title }} {{ one.r.body }}
          {% endfor %}
        </template></publish>
        <publish record="r" file="r.xlsx" folder="www"/>"""
    more = """<param name="www" type="folder"/>
        <template name="post"><![CDATA[
          <h1>{{ title }}</h1>
          {{ body }}
        ]]></template>"""
    site, www = serve({"/": articles(**{"龙井/&lt;b&gt;": "<b>x</b><script>y</script>"})}), job.folder / "www"
    www.mkdir()
    job.run(rule(RECORD, more, publish=publish), site, f"www={www}")
    assert (www / "posts/龙井__b_.html").read_text() == "<h1>龙井/&lt;b&gt;</h1>\n<b>x</b>\n"
    assert (www / "tags.md").read_text() == "- new: 龙井/&lt;b&gt; <b>x</b>\n"
    assert openpyxl.load_workbook(www / "r.xlsx").active["A2"].value == "龙井/<b>"
    assert sorted(path.name for path in www.iterdir()) == ["posts", "r.xlsx", "tags.md"]


def test_a_receiver_gets_each_change_once_even_after_an_outage(job, serve):
    publish = '<publish record="r" url="{{ to }}"><header name="X-Key" value="{{ key }}"/></publish>'
    source = rule(RECORD, '<param name="to"/><param name="key" type="secret"/>', publish=publish)
    site, inbox = serve({"/": articles(a="1", b="2")}), serve({"*": ""})
    (job.folder / "p.env").write_text("key=tok-8f3a91c2d7\n")

    def night(code=0):
        inbox.hits.clear()
        job.run(source, site, f"to={inbox.url}", "--params", "p.env", code=code)
        return [
            (one["key"]["title"], one["fields"]["body"])
            for hit in inbox.hits
            for one in json.loads(hit.body)["records"]
        ]

    assert night() == [("a", "1"), ("b", "2")]
    assert inbox.hits[0].headers["x-key"] == "tok-8f3a91c2d7"
    site.routes["/"], inbox.routes["*"] = articles(a="1", b="3"), None
    night(code=1)
    inbox.routes["*"] = ""
    assert night() == [("b", "3")]
    assert night() == []
    assert job.files_holding("8f3a91c2d7") == []
