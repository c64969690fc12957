import pytest

from tests.support.rules import faults, rule

FILTERS = """<record name="r" key="id"><field name="id" css="a"/><field name="_raw" css="a"/><field name="title" from="_raw"/>
    <field name="tags" css="a" all="true"/><record name="notes" css="a"><field name="text" css="a"/></record></record>"""
PARAMS = '<param name="cms" type="database"/><param name="www" type="folder"/><param name="token" type="secret"/>'


def check(attributes, children="", record="r"):
    return faults(rule(FILTERS, PARAMS, publish=f'<publish record="{record}" {attributes}>{children}</publish>'))


@pytest.mark.parametrize(
    ("attributes", "children", "said"),
    [
        ('file="a.csv" db="cms"', "", "db goes with table"),
        ('table="t" folder="www"', "", "folder goes with file"),
        ('file="a.csv" update="false"', "", "goes with table"),
        ('table="t"', '<header name="A" value="b"/>', "goes with url"),
        ('table="t"', '<option name="a" value="b"/>', "goes with driver"),
        ('table="t"', "<template>a</template>", "goes with file"),
        ('file="a.csv"', '<column name="a" query="SELECT 1"/>', "query goes with table"),
        ('table="t" db="cmss"', "", 'did you mean "cms"?'),
        ('file="a.csv" folder="cms"', "", 'there is no folder param "cms"'),
        ('table="t"', '<column name="titel"/>', 'did you mean "title"?'),
        ('table="t"', '<column name="a" value="{{ titel }}"/>', 'did you mean "title"?'),
        ('table="t"', '<column name="a" query="SELECT :titel"/>', 'did you mean "title"?'),
        ('table="t"', '<column name="a" value="{{ _raw }}"/>', "is not stored"),
        ('table="t"', '<column name="_raw"/>', "is not stored"),
        ('table="t"', '<column name="a" value="{{ token }}"/>', "is secret"),
        ('table="t"', '<column name="a" query="SELECT :token"/>', "is secret"),
        ('table="t"', '<column name="token"/>', "is secret"),
        ('table="t"', '<column name="a" value="1"/><column name="A" value="2"/>', "already"),
        ('table="t"', '<column name="`a`" value="1"/>', "remove that"),
        ('table="t" key="title"', '<column name="titles" value="{{ title }}"/>', 'did you mean "titles"?'),
        ('table="t" key="tags"', "", "not a single value"),
        ('file="files/a.csv"', "", "job's own"),
        ('table="t" update="false" missing="mark"', '<column name="a" value="{{ missing_since }}"/>', "never show"),
        ('table="t" missing="mark"', '<column name="missing_since" update="false"/>', "never show"),
        ('file=".spool/a.csv"', "", "no plain name"),
    ],
)
def test_one_slip_is_one_fault(attributes, children, said):
    (fault,) = check(attributes, children)
    assert said in fault


@pytest.mark.parametrize("record", ["notes", "r.note"])
def test_a_nested_record_is_named_by_its_path(record):
    assert any('did you mean "r.notes"?' in fault for fault in check('table="t"', record=record))


def test_sound_ones():
    assert check('file="files/a.xlsx" folder="www"') == []
    columns = '<column name="id"/><column name="n" query="SELECT :text, :site, :position"/><column name="site"/>'
    assert check('table="t" db="cms" key="id n" if="title"', columns, "r.notes") == []


@pytest.mark.parametrize(
    ("key", "value", "is_sound"),
    [
        ("id k", "b", True),
        ("k id", "b", True),
        ("id k", "A", False),
        ("id k", "{{ title }}", False),
        ("id", "b", False),
    ],
)
def test_a_table_is_shared_only_by_rows_that_cannot_meet(key, value, is_sound):
    one = '<publish record="r" table="t" key="{}"><column name="id"/><column name="k" value="{}"/></publish>'
    found = faults(rule(FILTERS, publish=one.format("id k", "a") + one.format(key, value)))
    assert ["different fixed value" in fault for fault in found] == ([] if is_sound else [True])
