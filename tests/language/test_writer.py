from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from webant.language.templates import compile_template
from webant.language.writer import Draft, literal, written

TEXT = st.text(st.sampled_from("ab 茶<>&\"'-{}%#\n\t]"), max_size=150)


@given(TEXT, TEXT, TEXT)
def test_what_is_written_reads_back(value, text, comment):
    child = Draft("about", {"author": value, "license": None, "revision": value}, text=text, comment=comment)
    (read,) = ElementTree.fromstring(written(Draft("rule", {}, [child])))
    assert (read.attrib, read.text or "") == ({"author": value, "revision": value}, text)


@given(st.text(st.sampled_from("a{}%#'"), min_size=1))
def test_a_literal_stays_text(text):
    assert compile_template(literal(text), "text").value({}) == text


def test_the_parts_of_a_rule_stand_apart():
    parts = [Draft(tag) for tag in ("about", "param", "start", "page", "page", "publish", "expect")]
    groups = written(Draft("rule", {}, parts)).split("\n\n")
    assert [group.count("/>") for group in groups] == [2, 1, 1, 1, 2]
