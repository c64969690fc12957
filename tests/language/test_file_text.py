import csv
import io
import json
import sqlite3
import tomllib
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from webant.errors import Unreadable
from webant.language.file_escapes import Html, Markdown, spreadsheet_cell
from webant.language.file_names import FileName
from webant.language.file_text import FileText, Misplaced
from webant.language.places import file_type
from webant.language.sandbox import Rendering

SIGNS = [*"'\"`\\<>&;,|#*_-+=[]{}()!~:/ \n\t$%.1a茶🍵", "]]>", "-->", "</script>", "---", "```", "{0}", "&amp;", ": "]
texts = st.lists(st.sampled_from(SIGNS), max_size=8).map("".join)


def written(ending, template, shared=None, **names):
    return "".join(FileText(template, file_type(f"a.{ending}"), shared or {}).pieces(names, Rendering("utf-8", False)))


@given(texts)
def test_html_holds_the_text(text):
    page = LexborHTMLParser(
        written(
            "html",
            """<p title="{{ v }}" id='{{ v }}' lang={{ v }} dir=x>.{{ v }}<!-- {{ v }} --></p><script>x = {{ v }}</script><script>"{{ v }}"</script>""",
            v=text,
        )
    )
    paragraph, (bare, quoted) = page.css_first("p"), page.css("script")
    assert {name: value or "" for name, value in paragraph.attributes.items()} == {
        "title": text,
        "id": text,
        "lang": text,
        "dir": "x",
    }
    assert paragraph.text() == f".{text}"
    assert json.loads(bare.text()[4:]) == json.loads(quoted.text()) == text


@given(texts)
def test_xml_holds_the_text(text):
    root = etree.fromstring(
        written(
            "rss",
            '<r a="{{ v }}"><title>{{ v }}</title><title><![CDATA[{{ v }}{{ v }}]]></title><!--{{ v }}--></r>',
            v=text,
        )
    )
    assert [root.get("a"), root[0].text or "", root[1].text or ""] == [text, text, text * 2]


@given(texts)
def test_json_and_toml_hold_the_text(text):
    assert json.loads(written("json", '[{{ v }}, "a {{ v }}", {{ v | tojson }}]', v=text)) == [text, f"a {text}", text]
    assert tomllib.loads(written("toml", 'a = {{ v }} # {{ v }}\nb = "{{ v }}"', v=text)) == {"a": text, "b": text}


@given(texts, st.sampled_from([("csv", ","), ("csv", ";"), ("tsv", "\t")]))
def test_a_cell_holds_the_text_and_no_formula(text, kind):
    ending, delimiter = kind
    output = written(ending, delimiter.join(["{{ v }}", '"{{ v }}"', "{{ none }}{{ v }} x", "{{ -5 }}"]), v=text)
    cell = spreadsheet_cell(text)
    assert list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter)) == [
        [cell, cell, spreadsheet_cell(f"{text} x"), "-5"]
    ]


@given(texts)
def test_sql_holds_the_text_and_no_lone_backslash(text):
    query = written(
        "sql", "-- it's {{ v }}\nSELECT {{ v }}, 'a''{{ v }}\nb', {{ none }}, {{ 5 }} /* {{ v }} */", v=text
    )
    with closing(sqlite3.connect(":memory:")) as db:
        assert db.execute(query).fetchall() == [(text, f"a'{text}\nb", None, 5)]
    assert "\\" not in query.partition("\n")[2].rpartition(", 5 /*")[0].replace("'\\\\'", "")


@given(texts)
def test_front_matter_holds_the_text(text):
    template = """
        ---
        a: {{ v }}
        b: "{{ v }}" # {{ v }}
        c: It's /{{ v }}/ here  # why
        d: [{{ v }}, "{{ v }}"]
        e:
          - {{ v }}
          - k: {{ day }}
        f: |
          x{{ v }}
        g: '{{ v }}'
        ---
        body
    """
    front = yaml.safe_load(written("md", template, v=text, day=date(2026, 3, 4)).removesuffix("---\nbody\n"))
    assert front.pop("f").split() == f"x{text}".split()
    assert front.pop("g") == text.replace("\n", " ")
    assert front == {
        "a": text,
        "b": text,
        "c": f"It's /{text}/ here",
        "d": [text, text],
        "e": [text, {"k": date(2026, 3, 4)}],
    }


@given(texts)
def test_markdown_shows_the_text(text):
    output = written("md", "# a {{ v }}\n\n{{ v }}\n\n[a {{ v }}](/{{ v }})\n\n```\n{{ v }}\n```\nend", v=text)
    page = LexborHTMLParser(MarkdownIt("commonmark").enable("strikethrough").render(output)).body
    assert [node.tag for node in page.css("body *") if node.tag != "p"] == ["h1", "a", "pre", "code"]
    assert "".join(page.text().split()) == "".join(f"a{text}{text}a{text}{text}end".split())


@pytest.mark.parametrize(
    ("ending", "template", "value", "expected"),
    [
        ("html", '<a href="{{ v }}">', " java\tscript:go()", '<a href="#">'),
        ("html", '<a href="{{ v }}">', "https://a.example/?a=1&b=2", '<a href="https://a.example/?a=1&amp;b=2">'),
        ("html", '<a href="/s?q={{ v }}&x={{ v | urlencode }}">', "a&b c", '<a href="/s?q=a%26b%20c&x=a%26b%20c">'),
        ("html", "<a onclick=\"go('{{ v }}')\">", "');x('", "<a onclick=\"go('\\u0027);x(\\u0027')\">"),
        ("html", '<p style="color: {{ v }}">', "red;x:y", '<p style="color: red\\3b x\\3a y">'),
        ("html", "{{ v | escape }} {{ v | safe }}", "<b>", "&lt;b&gt; <b>"),
        (
            "html",
            '<title>{{ v }}</title><p a="{{ v }}">{{ v }}',
            Html("<b>x</b>"),
            '<title>&lt;b&gt;x&lt;/b&gt;</title><p a="&lt;b&gt;x&lt;/b&gt;"><b>x</b>',
        ),
        ("html", "{{ v }}", Html("<b onclick=x()>x</b><script>y</script>"), "<b>x</b>"),
        ("html", "{{ v }}", Markdown("<b>"), "&lt;b&gt;"),
        (
            "html",
            '{% if v %}<a title="{% else %}<b title="{% endif %}x">{{ v }}',
            Html("<i>x</i>"),
            '<a title="x"><i>x</i>',
        ),
        ("xml", "<d>{{ v }}</d>", Html("<b>\x01</b>"), "<d>&lt;b&gt;\ufffd&lt;/b&gt;</d>"),
        ("svg", '<a xlink:href="{{ v }}"/>', "data:text/html,x", '<a xlink:href="#"/>'),
        ("js", "s.replace(/'/g, {{ v }}) // {{ v }}", "a\nb", 's.replace(/\'/g, "a\\nb") // a b'),
        (
            "json",
            '[{% for x in v %}{{ x }}{{ "," if not loop.last }}{% endfor %}]',
            ["1", Decimal("1.50"), None],
            '["1",1.50,null]',
        ),
        ("md", "{{ v }}", "It's a_b (2nd ed.), 5-6 & -1.5!?", "It's a_b (2nd ed.), 5-6 & -1.5!?"),
        ("md", "{{ v }}", Markdown("## a\n\n*b*"), "## a\n\n*b*"),
        ("md", "> {{ v }}", Markdown("a\n\nb"), "> a\n> \n> b"),
        ("md", "{{ v }}", Html("<b>[a](javascript:x)</b>"), "<b>[a]&#40;javascript:x)</b>"),
        ("md", "![]({{ v }})", "https://a.example/a_(b) c.png", "![](https://a.example/a_%28b%29%20c.png)"),
        ("md", "| {{ v }} |", "a|b\nc", "| a\\|b c |"),
        ("md", "+++\nt = {{ v }}\n+++\n{{ v }}", "*", '+++\nt = "*"\n+++\n\\*'),
        ("m3u", "#EXTINF:1,{{ v }}", "a\nb", "#EXTINF:1,a b"),
        ("txt", "{{ v }}", "<a> 'b'\n*", "<a> 'b'\n*"),
        ("txt", "{{ v | sort }} {{ v | sum }} {{ v | max }}", [2, None, 1], "[1,2,null] 3 2"),
    ],
)
def test_a_value_is_written_for_its_place(ending, template, value, expected):
    assert written(ending, template, v=value) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("\n    a\n      b\n\n    c\n  ", "a\n  b\n\nc\n"),
        ("\n  \n    a\n    b\n  \n", "a\nb\n"),
        ("a\n    b\n    ", "a\nb\n"),
        ("a:\n  - b\n", "a:\n  - b\n"),
        ("a", "a"),
        ("\n  {% for x in [1, 2] %}\n    {# why #}\n  {{ x }}{% if x %}!{% endif %}\n  {% endfor %}\n", "1!\n2!\n"),
        ("\n  {% raw %}\n  {% if a %}\n  {% endraw %}\n", "\n{% if a %}\n\n"),
        ('\n  {% set x = 1 %}\n  {% include "head" %}\n  b\n', "head 1\nb\n"),
    ],
)
def test_the_layout_of_the_rule_stays_out_of_the_file(template, expected):
    assert written("txt", template, {"head": "\n      head {{ x }}\n   "}) == expected


def test_long_output_is_quoted_as_short_output_is():
    values = ["a\\'\n" * 50] * 2000
    script = written("sql", "{% for x in v %}INSERT INTO t VALUES ('\n{{ x }}');\n{% endfor %}", v=values)
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(f"CREATE TABLE t (x); {script}")
        assert db.execute("SELECT x, count(*) FROM t GROUP BY x").fetchall() == [(f"\n{values[0]}", 2000)]


def test_includes_that_multiply_are_refused():
    shared = {f"t{number}": f'{{% include "t{number + 1}" %}}' * 10 for number in range(9)} | {"t9": "x"}
    with pytest.raises(Misplaced, match="characters at most"):
        written("txt", '{% include "t0" %}', shared)


@given(st.text(max_size=300) | st.lists(st.sampled_from([*"./\\ 茶", "con", "NUL", "php"]), min_size=1).map("".join))
def test_any_text_makes_one_safe_name(text):
    try:
        folder, file = FileName("{{ v }}/{{ v }}.md").fill({"v": text}).split("/")
    except Unreadable:
        assert not text.strip()
        return
    assert file.endswith(".md")
    for part in (folder, file):
        assert len(part.encode()) < 230
        assert part == part.strip(". ")
        assert not set(part) & set('\\:*?"<>|\0\n')
        assert part.split(".")[0].strip().lower() not in ("con", "nul")


@pytest.mark.parametrize(
    ("text", "name"),
    [("龙井 茶", "龙井 茶.md"), ("v1.2", "v1.2.md"), ("../a", "___a.md"), ("a.php", "a_php.md"), ("aux", "_aux.md")],
)
def test_names_stay_readable(text, name):
    assert FileName("{{ v }}.md").fill({"v": text}) == name
