"""The content of pages that are no article, and the trees that find it."""

import math
import random

import pytest

from tests.extraction.test_article_pages import EN, FOOT, LINKS, MENU, TEASERS, ZH, each, lines, pictures, read
from webant.extraction.article.forest import LARGEST, UNIT, Forest


def framed(main):
    return read(f"<header><nav>{MENU}</nav></header><main>{main}</main><footer><a href=/p>Privacy</a> © 2024 Harbour Post</footer>")  # fmt: skip


def test_a_list_gives_its_rows_and_is_still_no_running_text():
    article = framed(f"<h1>News</h1>{TEASERS}")
    assert lines(article)[::2] == [f"Ferry timetable changes for week {n}" for n in range(6)]
    assert (article.lines, article.date) == ([], None)


def test_a_shelf_gives_its_products_with_their_pictures():
    card = '<li class="product-card"><a href="/p/{0}"><img src="{0}.jpg"></a><h3 class="product-title"><a href="/p/{0}">Glazed teapot, size {0}</a></h3><div class="price">${0}.50</div></li>'
    article = framed(f'<h1>Teapots</h1><ul class="product-grid">{each(card, range(10, 30))}</ul>')
    assert {f"Glazed teapot, size {n}" for n in range(10, 30)} <= set(lines(article))
    assert len(pictures(article)) == 20


def test_a_thread_that_is_written_for_readers_without_scripts_gives_every_post():
    post = '<div class="topic-body" itemprop="comment"><div class="post-meta"><a href="/u">ann</a> <time>March 4, 2024</time></div><div class="post" itemprop="text"><p>{}</p></div></div>'
    posts = post.replace(' itemprop="comment"', "").format(EN[0]) + each(post, EN[1:])
    article = read(f'<div id=app></div><noscript><h1>Is it open?</h1><div itemtype="https://schema.org/DiscussionForumPosting">{posts}</div></noscript>')  # fmt: skip
    assert [line for line in lines(article) if "2024" not in line] == EN


@pytest.mark.parametrize("part", ['div hidden id="S:1"', 'div style="display:none"', "noscript", "nav"])
def test_a_page_that_waits_for_its_script_is_read(part):
    article = read(f"<p>Loading</p><{part}><h1>Bridge</h1><div>{each('<p>{}</p>', EN * 2)}</div>")
    assert (article.title, lines(article)) == ("Bridge", EN * 2)


def test_a_closed_tab_is_content_and_is_shown_in_the_copy():
    article = read(
        f"<h1>Bridge</h1><div><p>{EN[0]}</p><div role=tabpanel hidden><p>{EN[1]}</p></div><p>{EN[2]}</p></div>"
    )
    assert lines(article) == EN[:3]
    assert "hidden" not in article.content.html


@pytest.mark.parametrize("dateline", ["", "<div>2024-10-08</div>"])
@pytest.mark.parametrize("text", [ZH[:1], ZH])
def test_a_short_chinese_article_is_not_taken_for_the_lists_around_it(dateline, text):
    side = each("<div><h3>{}</h3><ul>" + LINKS + "</ul></div>", ["要闻", "公告", "图片"])
    article = read(f"<title>开镰_青河</title><ul>{MENU}</ul><div><h2>开镰</h2>{dateline}<div>{each('<p>{}</p>', text)}</div></div>{side}{FOOT}")  # fmt: skip
    assert lines(article) == text


@pytest.mark.parametrize("seed", range(20))
def test_all_lines_at_once_get_what_each_would_get_alone(seed):
    chance = random.Random(seed)
    values, count = [0, 1, 2, 255, 256, LARGEST - 1, LARGEST, 10**6], chance.randint(1, 40)
    columns = {
        "a": chance.choices(values, k=count),
        "b": chance.choices(values, k=count),
        "page": chance.choice(values),
    }

    def grown(depth):
        if depth == 0:
            return chance.randrange(300)
        return [
            chance.choice(list(columns)),
            chance.choice(values[:6]),
            grown(depth - 1),
            grown(chance.randrange(depth)),
        ]

    def score(tree, line):
        while isinstance(tree, list):
            value = columns["page"] if tree[0] == "page" else columns[tree[0]][line]
            tree = tree[2 + (value > tree[1])]
        return tree

    trees = [grown(4) for _ in range(8)]
    alone = [1 / (1 + math.exp(-(sum(score(tree, line) for tree in trees) - 1200) / UNIT)) for line in range(count)]
    assert Forest(trees, -1200).chances(columns, count) == pytest.approx(alone)
