"""Short ways to write a rule and to read a document with it."""

from datetime import UTC, datetime

from webant.drivers.checks import check_formats
from webant.extraction.documents import Document
from webant.extraction.extract import Lack, extract
from webant.extraction.plan import Plan
from webant.language.faults import FaultyRule
from webant.language.reader import read_rule

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
URL = "https://site.example/dir/page"
START = '<start url="{{ site }}" page="p"/>'
PUBLISH = '<publish record="r" file="r.jsonl"/>'
MARKS = '<follow page="p"/><record name="r" css="body .x"><field name="text"/></record>'


def rule(filters=MARKS, more="", start=START, publish=PUBLISH, attributes=""):
    """A rule with the param `site`, the page `p` and the record `r`."""
    return (
        f'<rule version="1" name="test" {attributes}><param name="site"/>\n{start}\n'
        f'<page name="p">{filters}</page>\n{more}\n{publish}</rule>'
    )


def faults(source):
    try:
        read_rule(source, "site.xml", also=check_formats)
    except FaultyRule as error:
        return str(error).splitlines()
    return []


def read(filters, body, *, others=None, more="", attributes="", content_type="text/html", headers=None):
    """What the filters give for a body. `others` holds the documents of open and more by URL."""
    plan = Plan(
        read_rule(rule(filters, more, publish="", attributes=attributes), needs_publish=False), {"site": URL}, NOW
    )

    def document(url, text):
        return Document(url, text.encode() if isinstance(text, str) else text, content_type, 200, lambda: headers or {})

    def answer(need):
        found = (others or {}).get(need.ask.url.removeprefix("https://site.example"), Lack("dead", "HTTP 404"))
        return found if isinstance(found, Lack) else document(need.ask.url, found)

    reading = extract(plan.pages["p"], document(URL, body), plan.names)
    try:
        needs = next(reading)
        while True:
            needs = reading.send([answer(need) for need in needs])
    except StopIteration as done:
        return done.value


def records(filters, body, **options):
    return [record.fields for record in read(filters, body, **options).records]


def value(field, body, children="", **options):
    """What one field with these attributes reads. It must report nothing."""
    extracted = read(f'<record name="r"><field name="v" {field}>{children}</field></record>', body, **options)
    assert not extracted.problems
    return extracted.records[0].fields["v"]


def write(folder, files):
    """Make a folder with these files, by their paths."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
