import copy
import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.errors import Mistake, suggestion
from webant.reasons import Reason, for_terminal, stored_prefix

texts = st.text(st.characters() | st.sampled_from("{}§\0\ud800"))
nested = st.recursive(
    texts.map(Reason.of),
    lambda inner: (
        st.builds(lambda place, reason: Reason("common.at", place=place, reason=reason), texts, inner)
        | st.lists(inner, max_size=3).map(Reason.joined)
    ),
    max_leaves=5,
)


def test_a_reason_is_english_and_is_said_in_chinese_down_to_its_parts():
    reason = Reason("common.at", place=Path("a.xml"), reason=Mistake(suggestion("zzz", ["a", "b"])))
    assert (reason, reason.text("zh")) == ("a.xml: use one of: a, b", "a.xml：请使用其中之一：a、b")


@given(nested)
def test_it_is_the_same_after_being_stored_pickled_or_copied(reason):
    assert reason.stored()[1:].isascii()
    assert reason.stored().startswith(stored_prefix(reason.code))
    for again in (Reason.restored(reason.stored()), pickle.loads(pickle.dumps(reason)), copy.deepcopy(reason)):
        assert (again, again.text("zh"), again.as_data()) == (reason, reason.text("zh"), reason.as_data())


def test_the_text_of_an_older_store_and_a_code_that_is_unknown_are_still_shown():
    assert Reason.restored("pages limit").text("zh") == "pages limit"
    assert "later.thing" in Reason.of({"code": "later.thing", "arguments": {}})


def test_a_secret_is_taken_out_of_every_part():
    reason = Reason.joined(["a word", Reason("common.use_one_of", options=["word", "b"])], "; ")
    assert "word" not in reason.with_texts(lambda text: text.replace("word", "*")).stored()


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "请删除它"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "remove it"),
        ({"LANGUAGE": "zh_TW:en", "LANG": "C"}, "请删除它"),
    ],
)
def test_the_terminal_speaks_the_language_of_the_locale(monkeypatch, variables, said):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert for_terminal(Mistake(Reason("common.remove_it"))) == said
