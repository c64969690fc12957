import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tests.support.rules import faults, rule
from webant.language.grammar import GRAMMAR
from webant.language.markup import encoding_and_text
from webant.language.reader import read_rule
from webant.language.xsd import schema

CHINESE = rule('<record name="r">\n<field name="价格" cell="定价"/></record>')


def in_record(fields, attributes=""):
    return rule(f'<record name="r" {attributes}><field name="a" css="a"/>{fields}</record>')


@pytest.mark.parametrize(
    "saved",
    [
        CHINESE.encode("utf-8-sig"),
        CHINESE.encode("utf-16"),
        b"\xfe\xff" + CHINESE.encode("utf-16-be"),
        CHINESE.encode("gbk"),
        f'<?xml version="1.0" encoding="GB2312"?>{CHINESE}'.encode("gbk"),
        f'<?xml version="1.0" encoding="utf-8"?>{CHINESE}'.encode("utf-16"),
        f'<?xml version="1.0" encoding="big5"?>{CHINESE}'.encode("big5", "xmlcharrefreplace"),
        CHINESE.replace("\n", "\r\n").encode(),
        CHINESE.replace("\n", "\r").encode(),
        f'\n\n<?xml version="1.0"?>\n<!-- a & b -->{CHINESE}\n\x1a'.encode(),
    ],
)
def test_a_rule_reads_the_same_however_it_was_saved(saved):
    assert read_rule(saved).digest == read_rule(CHINESE).digest


@pytest.mark.parametrize("head", ["", '<?xml version="1.0" encoding="UTF-8"?>'])
@pytest.mark.parametrize("label", ["价格", "标题", "作者", "朱镕基", "発行", "價格"])
def test_a_few_words_in_gbk_are_enough(head, label):
    source = head + in_record(f'<field name="b" cell="{label}"/>')
    assert read_rule(source.encode("gbk")).digest == read_rule(source).digest


@pytest.mark.parametrize(
    "saved",
    [
        CHINESE.encode("utf-8-sig").replace(b"<page", b"\xff<page"),
        f'<?xml version="1.0" encoding="gbk"?>{CHINESE}'.encode("gbk").replace(b"<page", b"\xff<page"),
        CHINESE.encode("utf-16-le"),
    ],
)
def test_bytes_that_are_no_text_are_a_fault(saved):
    (fault,) = faults(saved)
    assert "save the file as UTF-8" in fault


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "holds no XML"),
        ("name: site", "this is not XML"),
        ("<rules/>", "begin it with <rule"),
        (rule(start='<start url="http://a.example/?a=1&b=2" page="p"/>'), ":2: a bare \"&\" is not allowed in XML; write &amp;"),
        (in_record('<field name="b" value="1" if="a < 2"/>'), "write &lt;"),
        (in_record('<field name="b" like="&nbsp;(*)x"/>'), "write &#160;"),
        (in_record("<field name=“b”/>"), "typographic quote"),
        (in_record('<field name="b" css="b">'), "<field> on line 3 is not closed"),
        ('<!DOCTYPE rule [<!ENTITY e SYSTEM "file:///etc/passwd">]>' + rule(), "DOCTYPE is not allowed"),
        (in_record('<feild name="b" css="b"/>'), 'no element <feild>; did you mean "field"?'),
        (in_record('<field name="b" cs="b"/>'), 'no attribute "cs"; did you mean "css"?'),
        (in_record('<field name="b" css="b" type="int"/>'), 'did you mean "integer"?'),
        (in_record('<field css="b"/>'), '<field> lacks "name"'),
        (in_record('<field name="b" css="b" xpath="b"/>'), "both css and xpath"),
        (in_record('<field name="b" css="b">price</field>'), "stray text"),
        (in_record('<field name="b" css="b["/>'), "brackets do not pair"),
        (in_record('<field name="b" css="li:eq(2)"/>'), "jQuery"),
        (in_record('<field name="b" css="//a"/>'), "looks like XPath"),
        (in_record('<field name="b" xpath="a[matches(., 1)]"/>'), "no function matches()"),
        (in_record('<field name="b" xpath="a["/>'), "not XPath"),
        (in_record('<field name="b" json="$.a"/>'), "JSONPath"),
        (in_record('<field name="b" json="lenght(a)"/>'), 'did you mean "length"?'),
        (in_record('<field name="b" regex="(a"/>'), "missing )"),
        (in_record('<field name="b" regex="(a{999}){999}"/>'), "repeats"),
        (in_record('<field name="b" value="{{ a | uper }}"/>'), 'did you mean "upper"?'),
        (in_record('<field name="b" value="{{ a"/>'), "write Jinja"),
        (in_record('<field name="b" value="{{ page.ulr }}"/>'), "page.url"),
        (in_record('<field name="b" from="sitte"/>'), 'did you mean "site"?'),
        (in_record('<field name="b" from="b"/>'), 'nothing here is named "b"'),
        (in_record('<field name="b" from="c"/><field name="c" from="b"/>'), 'a loop: "b" needs "c" needs "b"'),
        (in_record('<field name="a" css="b"/>'), 'the field "a" is on line 3 already'),
        (in_record('<field name="_b" css="b"/>'), 'nothing uses the field "_b"'),
        (in_record('<field name="b" css="b" type="integer" default="many"/>'), "the default"),
        (in_record('<field name="b" css="b" type="date" format="dd/MM/yyyy"/>'), "strftime"),
        (in_record('<field name="b" css="b"><replace regex="a" with="\\1"/></field>'), "for the first group"),
        (in_record('<field name="b" css="b" locale="xx-YY"/>'), "no such locale"),
        (in_record('<more css="a"/>'), "extends nothing"),
        (in_record("", 'key="b"'), 'the key "b" is no field'),
        (in_record("", 'if="a"'), "exists only inside"),
        (in_record('<follow css="a" page="p"/>', 'zip="true"'), "zip pairs fields only"),
        (rule('<open css="a"/><record name="r"><field name="a"/></record>'), "put it inside <record> or <open>"),
        (rule(start='<start url="{{ site }}" page="pp"/>'), 'no page is named "pp"; did you mean "p"?'),
        (rule(start='<start url="a.example" page="p"/>'), "not an http, https, ftp or ftps URL"),
        (rule(start='<start url="file:///etc/passwd" page="p"/>'), "not an http, https, ftp or ftps URL"),
        (rule(start='<start url="{{ site }}" page="p"><range name="n" from="1"/></start>'), 'does not use "n"'),
        (rule(start='<start url="{{ site }}{{ n }}" page="p"><range name="n" from="a" to="z"/></start>'), "whole number or date"),
        (in_record('<field name="b" css="b" default="{{ a }}"/>'), "<or value"),
        (in_record('<field name="b" css="b"><replace regex="(a)" with="[$1]"/></field>'), "write \\1"),
        (in_record('<field name="b" css="b" if="a = 1"/>'), "write =="),
        (in_record('<field name="_s" css="b"/>').replace('file=', 'if="_s" file='), "drop its _"),
        (rule(more='<header name="Host" value="a"/>'), "sets this header itself"),
        (rule(more='<param name="k" type="secret" default="x"/>'), "cannot have a default"),
        (rule(more='<login type="basic" user="a"/>'), "needs both"),
        (rule(more='<param name="k" type="secret"/>', start='<start url="{{ site }}?k={{ k }}" page="p"/>'), "is a secret"),
        (in_record('<field name="b" from="k"/>').replace("<start", '<param name="k" type="secret"/><start'), "is a secret"),
        (rule('<follow page="p" if="k > \'m\'"/><record name="r"><field name="a"/></record>', '<param name="k" type="secret"/>'), "is a secret"),
        (rule(more='<param name="k" type="secret"/>', start='<start url="{{ site }}" page="p"><query name="k" value="{{ k | upper }}"/></start>'), "is changed here"),
        (in_record('<field name="b" from="last_run"/>').replace("file=", 'missing="delete" file='), "remove missing or last_run"),
        (in_record('<field name="b" css="b" type="date" format="%m %m"/>'), "comes twice"),
        (rule(start=""), "has no start"),
        (rule(more='<page name="q"/>'), ':4: nothing reaches the page "q"'),
        (rule(publish=""), 'nothing publishes the record "r"'),
        (rule(publish='<publish record="rr" file="r.csv"/>'), 'did you mean "r"?'),
        (rule(publish='<publish record="r" file="../r.csv"/>'), "plain name"),
        (rule(publish='<publish record="r" file="/tmp/r.csv"/>'), "plain name"),
        (rule(publish='<publish record="r" file="Report.json"/>'), "the job's own"),
        (rule(publish='<publish record="r" file="r.txt"/>'), "known file type"),
        (rule(publish='<publish record="r" table="a;b"/>'), "not a table name"),
        (rule(publish='<publish record="r" table="t" if="txt"/>'), 'did you mean "text"?'),
        (rule(publish='<publish record="r" table="t"/><publish record="r" table="T"/>'), "already"),
        (rule(more='<limits pages="1,000"/>'), "digits only"),
        (rule(attributes='timezone="Asia/Shangai"'), 'did you mean "Asia/Shanghai"?'),
        ("<rule>" + "<each>" * 100, "nested over"),
        (" " * 1_000_001, "at most"),
    ],
    ids=lambda text: text[-40:],
)  # fmt: skip
def test_one_slip_is_one_fault_with_its_remedy(source, said):
    (fault,) = faults(source)
    assert said in fault
    assert fault.startswith("site.xml:")
    assert "; " in fault


def test_all_faults_come_at_once_in_line_order():
    found = faults(
        """<rule version="1" name="news">
        <start url="http://a.example/?a&b" page="list"/>
        <page name="list">
          <follow css="a[" page="article"/>
          <field name="spare" css="b"/>
        </page>
        <page name="article">
          <record name="story"><field name="a" from="b"/><field name="b" from="a"/></record>
        </page>
        <page name="lonely"><each css="a" untill="b"><follow page="list"/></each></page>
        </rule>"""
    )
    assert [int(fault.split(":")[1]) for fault in found] == [2, 4, 5, 8, 8, 10, 10]


def test_a_name_must_be_defined_on_every_way_to_its_page():
    lists = '<each css="li"><field name="n" css="b"/><follow css="a" page="q"/></each>'
    detail = '<page name="q"><record name="r"><field name="n" from="n"/></record></page>'
    assert not faults(rule(lists, detail))
    (fault,) = faults(rule(f'{lists}<follow css="a.top" page="q"/>', detail))
    assert fault.startswith('site.xml:4: "n" is undefined on one way')


def test_the_digest_ignores_what_changes_no_result():
    assert read_rule(rule(more="<!-- note --><about>New words</about>\n\n")).digest == read_rule(rule()).digest
    assert read_rule(rule(more='<stop text="a"/>')).digest != read_rule(rule()).digest


@pytest.mark.parametrize("typed", ["50%", "50 %", "50％"])
def test_a_percentage_reads_the_same_from_any_keyboard(typed):
    [expect] = read_rule(rule(more=f'<expect lost="{typed}"/>'), "site.xml").expects
    assert expect.lost == 0.5


def test_the_schema_agrees_with_the_parser():
    validator = etree.XMLSchema(etree.fromstring(schema().encode()))
    assert validator.validate(etree.fromstring(CHINESE))
    assert not validator.validate(etree.fromstring(in_record('<field name="b" type="int"/>')))
    assert not validator.validate(etree.fromstring(in_record('<start url="a" page="p"/>')))


WORDS = st.sampled_from(
    ["", "a", "p", "r", "true", "1", "{{ a }}", "{{", "a.b", "(*)x", "date", "r.csv", "50%", "page.url"]
)


@st.composite
def elements(draw, tag="rule", depth=0):
    shape = GRAMMAR[tag]
    names = st.sampled_from([*shape.attributes])
    attributes = draw(st.dictionaries(names, WORDS, max_size=4)) if shape.attributes else {}
    tags = draw(st.lists(st.sampled_from(shape.children), max_size=4)) if shape.children and depth < 4 else []
    inside = "".join(draw(elements(child, depth + 1)) for child in tags)
    return f"<{tag} {' '.join(f'{name}={value!r}' for name, value in attributes.items())}>{inside}</{tag}>"


@given(elements())
def test_any_tree_of_known_elements_gives_faults_and_no_crash(source):
    assert all(fault.startswith("site.xml:1: ") for fault in faults(source))


@given(st.integers(0, len(CHINESE)), st.integers(0, 5), st.text("<>&\"'/= {}a", max_size=3))
def test_any_small_damage_gives_faults_and_no_crash(place, length, text):
    assert all(fault.startswith("site.xml:") for fault in faults(CHINESE[:place] + text + CHINESE[place + length :]))


@pytest.mark.parametrize(
    ("head", "encoding"), [("", "utf-8"), ("", "gbk"), ('\n<?xml version="1.0" encoding="big5"?>', "big5")]
)
@pytest.mark.parametrize("mentioned", ["utf-8", "gbk"])
def test_a_rule_is_read_in_its_own_encoding_whatever_it_mentions(head, encoding, mentioned):
    about = f'<meta charset="{mentioned}">中文的茶'
    source = head + rule(more=f"<about><![CDATA[{about}]]></about>")
    assert about in encoding_and_text(source.encode(encoding))[1]
    assert faults(source.encode(encoding)) == []
