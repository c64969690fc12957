from hashlib import md5

from hypothesis import given
from hypothesis import strategies as st

from webant.job.digests import Digests

digests = st.builds(
    lambda head, number: head + md5(bytes([number])).digest()[3:],
    st.sampled_from([b"aaa", b"aab", b"\xff\xff\xff"]),
    st.integers(0, 5),
)


@given(st.lists(st.tuples(digests, st.booleans())), st.sets(digests))
def test_it_knows_exactly_what_was_added_or_stored_before(steps, earlier):
    stored, added = set(earlier), set(earlier)
    known = Digests(stored.__contains__, knows_all=not earlier)
    for digest, commits in steps:
        assert (digest in known) == (digest in added)
        known.add(digest)
        added.add(digest)
        if commits:
            stored.add(digest)
            known.committed([digest])
