import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import MARKS, PUBLISH, faults, rule
from webant.extraction.images import files_in, with_copies
from webant.language.queries import names_bound_in

GRANTS = '<param name="old" type="database"/><param name="in" type="folder"/>'


def start(attributes, inside=""):
    return f'<start {attributes} page="p">{inside}</start>'


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"start": start('db="olde" query="SELECT 1"')}, 'did you mean "old"'),
        ({"start": start('db="old"')}, "has no query"),
        ({"start": start('db="old" query="DELETE FROM t"')}, "only reads"),
        ({"start": start('db="old" query="SELECT 1; DROP TABLE t"')}, "one statement"),
        ({"start": start('db="old" query="SELECT {{ site }}"')}, "bind a value as :name"),
        ({"start": start("""db="old" query="SELECT 1 INTO OUTFILE 'a'" """)}, "outside the database"),
        ({"start": start('db="old" query="SELECT :sight"')}, 'did you mean "site"'),
        ({"start": start('db="old" query="SELECT :n"', '<range name="n" from="1"/>')}, "needs an end"),
        ({"start": start('folder="site"')}, 'no folder param "site"'),
        ({"start": start('folder="in" method="POST"')}, "sends no request"),
        ({"start": start('url="{{ site }}" glob="*"')}, "glob goes with folder"),
        ({"start": start('url="{{ site }}" match="a"')}, "URLs of a list"),
        ({"start": start('url="{{ site }}"', '<option name="a" value="b"/>')}, "is for a plug-in"),
        ({"start": start('url="file:///etc/passwd"')}, "grant a folder"),
        ({"start": start('url="https://a.example/{{ old }}"')}, "no value to read"),
        ({"more": GRANTS + '<param name="home" type="folder" default="/"/>'}, "cannot have a default"),
        ({"filters": '<record name="r"><field name="a" localize="/a/"/></record>'}, 'as="html"'),
        ({"filters": '<record name="r"><field name="a" type="file" folder="up"/></record>'}, 'no folder param "up"'),
        ({"filters": '<record name="r"><field name="a" type="file" join=","/></record>'}, "cannot be joined"),
        (
            {
                "start": start('db="old" query="SELECT * FROM a, `t`"'),
                "publish": '<publish record="r" db="old" table="t"/>',
            },
            "a loop",
        ),
        (
            {"start": start('folder="in" glob="*.csv"'), "publish": '<publish record="r" folder="in" file="r.csv"/>'},
            "a loop",
        ),
    ],
)
def test_each_slip_is_one_fault(parts, said):
    (fault,) = faults(rule(**{"more": GRANTS} | parts))
    assert said in fault


@pytest.mark.parametrize(
    ("attributes", "publish"),
    [
        ("""db="old" query="SELECT id, t, ';' FROM t_old -- :a" """, '<publish record="r" db="old" table="t"/>'),
        ('folder="in" glob="*.html"', '<publish record="r" folder="in" file="r.csv"/>'),
        ('folder="in" list="urls.txt"', PUBLISH),
        ('url="ftp://a.example/"', PUBLISH),
    ],
)
def test_sound_sources(attributes, publish):
    assert faults(rule(MARKS, GRANTS, start(attributes), publish)) == []


def test_names_are_bound_outside_quotes_and_casts():
    assert names_bound_in("""SELECT ':a', ":b", c::text, :d::date, :名, '12:30' /* :e */ WHERE x=:d""") == ["d", "名"]


@given(st.text(alphabet='<>"img src=![]()a& \n', max_size=40), st.sampled_from(["html", "markdown"]))
def test_text_without_copies_stays_as_it_is(text, reading):
    assert with_copies(text, reading, {}) == text
    assert set(files_in(with_copies(text, reading, dict.fromkeys(files_in(text, reading), "c")), reading)) <= {"c"}
