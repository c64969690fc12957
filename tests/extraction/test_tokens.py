"""Telling a form from its tokens, and finding new ones for it."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import URL, read
from webant.extraction.documents import Document
from webant.extraction.results import Ask
from webant.extraction.tokens import Offer, renewable, with_pairs, without_tokens

NAMES = ("csrfmiddlewaretoken", "_token", "authenticity_token", "_wpnonce", "formhash", "__RequestVerificationToken")
secrets = st.text("abcdef+/= 茶", min_size=8, max_size=20)


def form(number, name, token, method="post", action="/show"):
    return f'<form method="{method}" action="{action}"><input type=hidden name="{name}" value="{token}"><input name=id value={number}></form>'


def asks(body):
    return [link.ask for link in read('<follow form="form" page="p"/>', body).links]


def renewed(ask, body, was_refused=False):
    offer = Offer(Document(URL, body.encode(), "text/html; charset=utf-8"))
    return with_pairs(ask, offer.renewals(ask, renewable(ask, was_refused=was_refused)))


@given(st.sampled_from(NAMES), st.sampled_from(["get", "post"]), secrets, secrets, st.permutations(range(4)))
def test_each_form_stays_itself_and_gets_its_own_new_token(name, method, old, new, order):
    before = asks("".join(form(number, name, f"{old}{number}", method) for number in order))
    now = "".join(form(number, name, f"{new}{number}", method) for number in order)
    assert [renewed(ask, now) for ask in before] == asks(now)
    assert list(map(without_tokens, before)) == list(map(without_tokens, asks(now)))
    assert len(set(map(without_tokens, before))) == 4


def test_a_form_that_has_left_the_page_takes_the_token_of_another():
    (ask,) = asks(form(1, "csrf", "old"))
    assert renewed(ask, form(2, "csrf", "new")).body == b"csrf=new&id=1"
    assert renewed(ask, "<p>No forms") == ask


def test_tokens_in_the_action_and_with_a_name_that_changes():
    old, new = (form(1, letter * 32, 1, action=f"/show?_csrf={letter}") for letter in "ab")
    assert [renewed(ask, new) for ask in asks(old)] == asks(new)


def test_a_doubtful_value_tells_forms_apart_and_is_renewed_only_after_a_refusal():
    (ask,), now = asks(form(1, "token", "old")), form(1, "token", "new")
    assert without_tokens(ask).body == renewed(ask, now).body == b"token=old&id=1"
    assert renewed(ask, now, was_refused=True).body == b"token=new&id=1"
    assert renewed(ask, now + form(1, "token", "other"), was_refused=True) == ask


def test_the_place_in_a_list_is_never_set_back():
    (ask,) = asks(form(1, "token", "page-nine", action=""))
    assert renewed(ask, form(1, "token", "page-two", action=""), was_refused=True) == ask


def test_a_request_that_an_earlier_version_stored():
    assert Ask.restored([URL, "POST", b"a=1", [["X", "y"]]]) == Ask(URL, "POST", b"a=1", (("X", "y"),))
