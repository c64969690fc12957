import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.language.edits import Edit, edited
from webant.language.markup import read_markup

TEXT = "<!-- 这是商品价格的规则 <a css='x'/> -->\r\n<rule><a  css = 'x>y' n=\"1\"/><b\r\n   css=\"x\"/></rule>\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_all_else_stays(encoding):
    edits = {1: [Edit("css", "cell", "价格"), Edit("n", "", None)], 2: [Edit(None, "attr", "id")]}
    wanted = TEXT.replace("css = 'x>y' n=\"1\"", "cell = '价格'").replace('css="x"/>', 'css="x" attr="id"/>')
    assert edited(TEXT.encode(encoding), edits) == wanted.encode(encoding)


@given(st.text("a'\"<>&\n 价😀"), st.sampled_from(["utf-8", "gbk"]), st.sampled_from([1, 2]))
def test_any_value_reads_back(value, encoding, number):
    root = read_markup(edited(TEXT.encode(encoding), {number: [Edit("css", "css", value)]}), [])
    assert root.children[number - 1].get("css") == value


@pytest.mark.parametrize(
    ("label", "odd"), [("gbk", b"\x80"), ("gbk", "😀".encode("gb18030")), ("shift_jis", b"\xfa\x5c"), ("UTF-8", b"")]
)
def test_bytes_that_python_would_write_otherwise_stay(label, odd):
    source = b'<?xml version="1.0" encoding="%s"?><rule><!-- %s --><a css="x"/></rule>' % (label.encode(), odd)
    wanted = source.replace(b'"x"', '"茶"'.encode(label))
    assert edited(source, {1: [Edit("css", "css", "茶")]}) == wanted
