import csv
import io
import pickle
from contextlib import suppress

import jmespath
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from webant.errors import Unreadable
from webant.extraction.sheets import read_csv
from webant.language.file_escapes import spreadsheet_cell

TEAS = [{"name": "Sencha", "town": "Uji", "price": "12"}, {"name": "龙井", "town": None, "price": "30"}]
TABLE = "name,town,price\nSencha,Uji,12\n龙井,,30\n"


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "sep=,\n" + TABLE,
        "Teas\n" + TABLE,
        "# green, black, white\n# 2024\n" + TABLE,
        "Teas of 2024\nBy the shop\nIn euros\nDraft\n\n" + TABLE,
        "Teas,,\n,,\n" + TABLE + ",,\n,,\n",
        "Teas, spring\n" + TABLE,
        "Exported,2024-05-01,\nBy,Shop,\n" + TABLE,
        "Tea,,Money\n" + TABLE,
        "\n \n" + TABLE.replace("12\n", "12\n\n,,\n") + "\x1a",
        TABLE.replace("\n", ",,\n"),
        TABLE.replace("12\n", "12,\n").replace("30\n", "30,\n"),
        TABLE.replace(",", "\xa0, ").replace("Uji", "\u3000Uji"),
        TABLE.replace("12\n", "12\n\ufeffname,town,price\n"),
        TABLE.replace("price\n", "price\n----,----,-----\n"),
        TABLE.replace("Uji", ' "Uji" '),
        f"```csv\n{TABLE}```\n",
    ],
)
def test_a_table_however_it_is_saved(text, line_end, delimiter):
    sheet = read_csv(text.replace(",", delimiter).replace("\n", line_end))
    assert (sheet.rows, sheet.faults) == (TEAS, [])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", []),
        ("a,b\n", []),
        ("tea;price\nx;1,5\ny;2,5", [["tea", "price"], ["x", "1,5"], ["y", "2,5"]]),
        ("Teas, all\ntea;price, EUR\nx;1,5\ny;2,5", [["tea", "price, EUR"], ["x", "1,5"], ["y", "2,5"]]),
        ("tea,tags\nx,a|b|c\ny,d|e|f", [["tea", "tags"], ["x", "a|b|c"], ["y", "d|e|f"]]),
        ("茶，产地\n龙井，杭州", [["茶", "产地"], ["龙井", "杭州"]]),
        ("name\nAnn\nLi, Wei\nBo\n", [["name"], ["Ann"], ["Li, Wei"], ["Bo"]]),
        ("id,,\n1,,\n2,,\n", [["id"], ["1"], ["2"]]),
        ("a,,a,a_2,\n1,2,3,4,5", [["a", "B", "a_3", "a_2", "E"], ["1", "2", "3", "4", "5"]]),
        (",tea\n0,x\n1,y", [["A", "tea"], ["0", "x"], ["1", "y"]]),
        ("town,2023,2024\nUji,15,16", [["town", "2023", "2024"], ["Uji", "15", "16"]]),
        ("a,b,c\n1,2\n3,4,5", [["a", "b", "c"], ["1", "2", None], ["3", "4", "5"]]),
        ('a,b\n"x\r\n\r\ny, ""z""",2', [["a", "b"], ['x\r\n\r\ny, "z"', "2"]]),
        ('a,b\n"Best" tea,12" pot', [["a", "b"], ['"Best" tea', '12" pot']]),
        ("a,b,c,d\n=\"007\",'=1+1,'tis,'0571", [["a", "b", "c", "d"], ["007", "=1+1", "'tis", "0571"]]),
    ],
)
def test_cells(text, rows):
    sheet = read_csv(text)
    assert (sheet.rows, sheet.faults) == ([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], [])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Assam,Jorhat, India,9", "has 4 cells for 3 columns"),
        ("Assam,Jorhat, India,", "has 4 cells for 3 columns"),
        ('Assam,"Jorhat,9', "not closed"),
        ("continued on page 2", "has one cell"),
    ],
)
@pytest.mark.parametrize("town", ["Uji", '"Uji"'])
def test_a_bad_row_is_named_and_the_others_go_on(line, reason, town):
    sheet = read_csv(TABLE.replace("price\n", f"price\n{line}\n").replace("Uji", town))
    assert sheet.rows == TEAS
    [fault] = sheet.faults
    assert fault.startswith(f'line 2, "{line}", ')
    assert reason in fault


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TABLE + "Total,,42", "totals"),
        (TABLE + "合计：,,42", "totals"),
        (TABLE + ",,\nPrices may change,,", "a note"),
        (TABLE.replace("price\n", "price\n,,(元)\n"), "units"),
    ],
)
def test_totals_notes_and_units_are_no_rows(text, reason):
    sheet = read_csv(text)
    assert sheet.rows == TEAS
    assert [reason in fault for fault in sheet.faults] == [True]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("Sencha,12\nAssam,9\n", 'line 1.*header="0"'),
        ("http://a.example/1\nhttp://a.example/2\n", 'header="0"'),
        ("name\nLi, Wei\nWu, Bo\n", 'header="1" or header="2"'),
        ("Teas, spring\ntea,town,kind\na,b,c\nd,e,f", 'header="1" or header="2"'),
        ("Teas, spring\n\ntea,price\na,1\nb,2", 'header="1" or header="3"'),
        ("Teas\n\nname\na\nb", 'header="1" or header="3"'),
        ("Exported,2024-05-01\ntea,price\na,1\nb,2", 'header="1" or header="2"'),
        ("a,b,c\nx,y,1\n\nd,e,f,g\nx,y,z,2\nx,y,z,3", 'header="1" or header="4"'),
        ('"a,b"\n"1,2"\n', "one cell in quotes"),
        ("a,b;c\nd,e;f\n", "line 1.*delimiter="),
        ('"a,b\n1,2\n', "line 1.*not closed"),
        ("<!DOCTYPE html><title>Sign in</title>", "not CSV"),
        ("a,b\n1,2\n".encode("utf-16le").decode(), "UTF-8"),
        ("," * 20_000 + "a\n", "columns"),
        ("a,b\n" + 'x","y\n' * 2000, "not closed"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_ambiguous_or_no_csv_is_refused(text, remedy):
    with pytest.raises(Unreadable, match=remedy):
        read_csv(text)


def test_the_rule_settles_it():
    assert read_csv("x,1\ny,2", header=0).rows == [{"A": "x", "B": "1"}, {"A": "y", "B": "2"}]
    assert list(read_csv("x," * 27 + "x", header=0).rows[0])[-3:] == ["Z", "AA", "AB"]
    assert read_csv("name\nLi, Wei\nWu, Bo", header=1).rows == [{"name": "Li, Wei"}, {"name": "Wu, Bo"}]
    assert read_csv('"Teas\n\na,b;c\nd,e;f', ";", 3).rows == [{"a,b": "d,e", "c": "f"}]
    with pytest.raises(Unreadable, match="line 9 holds no column names"):
        read_csv(TABLE, header=9)


def test_a_column_is_found_however_its_name_is_spelled():
    [row] = pickle.loads(pickle.dumps(read_csv("Unit Price,ID,id\n1,2,3").rows))
    assert [row.get(name) for name in ("unit_price", "unit-price", "UnitPrice", "ID", "id")] == list("11123")
    assert row.get("unit") is None
    assert jmespath.search("[unit_price, length(@)]", row) == ["1", 3]


@given(
    st.lists(st.tuples(*[st.text('ab1 ,;|\t"\r\n=@-茶', max_size=8).map(str.strip)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
@example([(";\r1", ";\r;1")], ",")
@example([(";\r1", ";\r1;1")], ",")
def test_what_webant_writes_it_reads(pairs, delimiter):
    rows = [[str(number), *pair] for number, pair in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", "x", "y"], *([*map(spreadsheet_cell, r)] for r in rows)])
    sheet = read_csv(text.getvalue())
    assert [[cell or "" for cell in row.values()] for row in sheet.rows] == rows


@given(st.text("a1 ,;\t\"'=\r\n\0", max_size=40), st.sampled_from([None, 0, 1, 2]))
def test_any_text_gives_even_rows_or_a_reason(text, header):
    with suppress(Unreadable):
        assert len({tuple(row) for row in read_csv(text, header=header).rows}) <= 1


@pytest.mark.parametrize("mark", "|;")
def test_a_column_of_lists_is_not_taken_for_a_table_with_a_title(mark):
    text = "Tags\ngreen|japan\nblack|india\nblue|taiwan\n".replace("|", mark)
    with pytest.raises(Unreadable, match="header="):
        read_csv(text)
    assert read_csv(text, header=1).rows[0] == {"Tags": f"green{mark}japan"}
    assert read_csv(text, mark).rows[0] == {"green": "black", "japan": "india"}


@given(st.lists(st.text('a "\\,', min_size=1, max_size=6).map("x{}x".format), max_size=4), st.booleans())
def test_quotes_are_doubled_or_follow_a_backslash(cells, escapes):
    cells = ['the "big" tin', *cells]
    written = (cell.replace("\\", "\\\\").replace('"', '\\"') if escapes else cell.replace('"', '""') for cell in cells)
    sheet = read_csv('"id","name"\n' + "".join(f'"1","{cell}"\n' for cell in written))
    assert ([row["name"] for row in sheet.rows], sheet.faults) == (cells, [])


def test_a_path_may_end_in_a_backslash():
    assert read_csv('"path","n"\n"C:\\\\tea\\","1"\n').rows == [{"path": "C:\\\\tea\\", "n": "1"}]
