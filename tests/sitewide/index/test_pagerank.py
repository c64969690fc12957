import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.sitewide.index.pagerank import DAMPING, levels_of, page_ranks
from webant.sitewide.index.repeats import Repeats

graphs = st.integers(1, 12).flatmap(
    lambda count: st.lists(st.lists(st.integers(0, count - 1), unique=True), min_size=count, max_size=count)
)


@given(graphs)
def test_ranks_satisfy_the_equation_of_pagerank(links):
    ranks, count = page_ranks(links), len(links)
    for page, rank in enumerate(ranks):
        passed = sum(
            one * ((page in out) / len(out) if out else 1 / count) for one, out in zip(ranks, links, strict=True)
        )
        assert rank == pytest.approx(1 - DAMPING + DAMPING * passed, abs=1e-3)


@given(graphs)
def test_a_level_is_the_shortest_way(links):
    expected, reached = [99] * len(links), {0}
    for level in range(len(links)):
        for page in reached:
            expected[page] = min(expected[page], level)
        reached = {target for page in reached for target in links[page]}
    assert levels_of(links, [0] + [99] * (len(links) - 1)) == expected


@given(st.lists(st.lists(st.sampled_from("abcde"), min_size=1), min_size=1, max_size=8))
def test_no_page_loses_all_its_text_or_a_line_of_its_own(pages):
    texts = ["\n".join(lines) for lines in pages]
    repeats = Repeats([f"{texts[0]}\nown", *texts[1:]])
    assert all(map(repeats.removed_from, texts))
    assert repeats.removed_from(f"{texts[0]}\nown").endswith("own")


def test_a_few_versions_of_an_article_keep_its_paragraphs():
    texts = [f"Menu\n{'word ' * 60}\nVersion {number}" for number in range(5)]
    assert Repeats(texts).removed_from(texts[0]) == texts[0].removeprefix("Menu\n")
