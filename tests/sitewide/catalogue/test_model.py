import random
import sys

import pytest

from tests.sitewide.catalogue.test_sorter import SITE, TREE, URL, category, link, pages_of
from tests.support.models import GROUPS, model_files, write_model
from webant.errors import Mistake
from webant.sitewide.catalogue import learned_words
from webant.sitewide.catalogue.output import embedding, load_model
from webant.sitewide.catalogue.sorter import Sorter


@pytest.fixture
def model(tmp_path):
    return load_model(write_model(tmp_path / "model"))


def sorter(model, site, tree=TREE):
    return Sorter(tree, pages_of(site), lambda url: url.startswith(SITE), model.vector)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (link("Violin"), "Music"),
        (link("琴"), "Music"),
        (f"<li>{link()} - a boson</li>", "Science/Physics"),
        (link("Laboratory"), "Science"),
        (f"<h2>Goalkeeper</h2>{link('')}<h2>Violin</h2>{link('Y', 'https://y.example/')}", "Sport"),
        (f"<h2>Research</h2>{link('Boson')}", "Science/Physics"),
        (f"<title>Violin</title>{link('Goalkeeper')}", "Sport"),
        (link("Beer"), "Drinks"),
        (link(""), None),
        (f"<footer>{link('Violin')}</footer>", None),
        (link("Violin", f"{URL}?u={SITE}") + link(""), None),
    ],
)
def test_a_model_knows_words_that_the_rule_lacks(model, page, expected):
    assert sorter(model, {"": page}).entry(URL).category == expected


@pytest.mark.parametrize(
    "tree", [(category("Music"),), (category("Music"), category("Music too", "music")), (category("?"),)]
)
@pytest.mark.parametrize("page", ["", link(""), link("Violin " * 10_000)], ids=["none", "empty", "long"])
def test_few_categories_and_odd_links_give_numbers(model, tree, page):
    assert all(0 < weight < 9 for one in sorter(model, {"": page}, tree).entries() for weight in one.weights.values())


@pytest.mark.parametrize("seed", range(5))
def test_order_does_not_matter_and_the_explanation_adds_up(model, seed, monkeypatch):
    monkeypatch.setattr(learned_words, "_MOST_VOTERS", 20)
    chance, words = random.Random(seed), " ".join([*GROUPS, "beer other"]).split()
    items = [
        f"<li>{link(chance.choice(words), f'{URL}{n}')} - {' '.join(chance.sample(words, 3))}</li>" for n in range(40)
    ]
    first, second = (sorter(model, {"": "".join(one)}, TREE[1:]) for one in (items, items[::-1]))
    for entry in first.entries():
        assert entry[:4] == second.entry(entry.url)[:4]
        told = first.record(entry, explained=True)
        parts = [told["model"], told["similar"], *(step["adds"] for step in told["contexts"][0]["path"])]
        for path, weight in entry.weights.items():
            assert sum(part.get(path, 0) for part in parts) == pytest.approx(weight, abs=0.02)


def test_a_text_is_embedded_once_for_each_model(model, tmp_path, monkeypatch):
    def embedded(model, *texts, may_write=True):
        asked, vector = [], model.vector
        with monkeypatch.context() as patch, embedding(model, tmp_path, may_write=may_write) as embed:
            patch.setattr(model, "vector", lambda text: asked.append(text) or vector(text))
            assert all(embed(text) == pytest.approx(vector(text), abs=0.001) for text in texts)
        return asked

    assert embedded(model, "violin", "violin", may_write=False) == ["violin"]
    assert not (tmp_path / ".vectors.db").exists()
    assert embedded(model, "violin", "boson") == ["violin", "boson"]
    assert embedded(model, "violin", "sport", may_write=False) == ["sport"]
    assert embedded(model, "violin", "sport") == ["sport"]
    assert embedded(model, "violin", "boson") == ["boson"]
    (tmp_path / ".vectors.db").write_bytes(b"damaged" * 100)
    assert embedded(model, "violin") == ["violin"]
    assert embedded(model, "violin") == []
    other = load_model(write_model(tmp_path / "model", model_files([*GROUPS[::-1], "tea"])))
    assert embedded(other, "violin") == ["violin"]


def test_a_model_may_ask_for_its_first_token(model, tmp_path):
    files = model_files() | {"1_Pooling/config.json": b'{"pooling_mode_cls_token": true}'}
    files["model.onnx"] = files.pop("onnx/model.onnx")
    first = load_model(write_model(tmp_path / "first", files))
    assert list(first.vector("violin boson")) == list(model.vector("violin")) != list(model.vector("violin boson"))


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"tokenizer.json": b"{}", "pytorch_model.bin": b""}, "model_lacks_files"),
        (model_files() | {"onnx/model.onnx": b"version https://git-lfs"}, "model_unusable"),
        (model_files() | {"tokenizer.json": b"{"}, "model_unusable"),
        (model_files(output="logits"), "model_unusable"),
    ],
)
def test_a_wrong_model_is_a_mistake(tmp_path, files, code):
    with pytest.raises(Mistake) as raised:
        load_model(write_model(tmp_path, files))
    assert raised.value.args[0].code == f"sitewide.{code}"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Mistake, match=r"\.\[model\]"):
        load_model("any/model")
