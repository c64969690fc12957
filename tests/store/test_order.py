from array import array
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from webant.store.order import site_order
from webant.store.sqlite import connect

KEYS = st.lists(st.integers(0, 9), max_size=4)


def ordered(starts, links):
    """`links` has each read visit's links down and across, by its key."""
    with closing(connect(":memory:")) as db:
        db.executemany("INSERT INTO starts VALUES (1, ?, 0, 0, ?)", enumerate(starts))
        for key, (down, across) in links.items():
            db.execute(
                """INSERT INTO visits (id, key, request, run, state, origin, url, page, depth, line, provisional)
                   VALUES (?1, ?1, ?1, 1, 'read', '', ?1, '', 0, 0, 0)""",
                (key,),
            )
            row = (key, array("q", down).tobytes(), array("q", across).tobytes())
            db.execute("INSERT INTO links (visit, run, down, across) VALUES (?, 1, ?, ?)", row)
        return list(site_order(db, 1))


def test_an_item_is_placed_in_its_list_and_not_under_a_related_one():
    links = {1: ([3], [2]), 2: ([4], []), 3: ([], [4, 5]), 4: ([], []), 5: ([], []), 6: ([], [])}
    assert ordered([1], links) == [1, 3, 5, 2, 4, 6]


@given(KEYS, st.dictionaries(st.integers(0, 9), st.tuples(KEYS, KEYS)))
def test_each_read_visit_comes_once_and_starts_keep_their_order(starts, links):
    order = ordered(starts, links)
    assert sorted(order) == sorted(links)
    assert [key for key in order if key in starts] == [key for key in dict.fromkeys(starts) if key in links]
