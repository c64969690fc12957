"""Fuzzes the rule parser or the `like` compiler. It needs atheris, and is not part of `make test`.

Usage: python tests/fuzz/fuzz.py rule|like CORPUS_FOLDER [-max_total_time=SECONDS]
"""

import contextlib
import random
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["webant"]):
    from webant.cli.sample.server import pages
    from webant.errors import Mistake, Unreadable
    from webant.extraction.documents import Document, TooMuch
    from webant.extraction.extract import Lack, extract
    from webant.extraction.results import Extracted
    from webant.job.identity import versions_of
    from webant.job.inputs.options import Options
    from webant.job.inputs.setup import Setup
    from webant.language.faults import Invalid
    from webant.language.grammar import GRAMMAR
    from webant.language.patterns import Like
    from webant.language.reader import read_rule
    from webant.language.sandbox import environment
    from webant.sharing.reach.reach import reach

ROOT = Path(__file__).parents[2]
BODIES = [
    pages()["/green/"],
    pages()["/tea/g01.html"],
    b'{"items": [{"id": 1}], "next": "a"}',
    b"<rss><a b='1'>c</a></rss>",
]


def rule(data: bytes) -> None:
    """Any bytes are a sound rule or a list of faults, and a sound rule reads any page without a crash."""
    with contextlib.suppress(Mistake):
        sound = read_rule(data, needs_publish=False)
        reach(sound)
        typed = {param.name: "https://a.example/" for param in sound.params}
        setup = Setup(sound, typed, Options(), started=datetime(2026, 1, 1, tzinfo=UTC))
        setup.site.headers("https://a.example/")
        for plan in setup.plan.pages.values():
            body = BODIES[len(data) % len(BODIES)]
            reading = extract(plan, Document("https://a.example/", body), setup.plan.names)
            try:
                needs = next(reading)
                for turn in range(20):
                    needs = reading.send(
                        [Document(one.ask.url, body) if turn < 2 else Lack("dead", "") for one in needs]
                    )
            except StopIteration as done:
                versions_of(Extracted.unpacked(done.value.packed()))
            except (Unreadable, TooMuch):
                pass


def mutate_rule(data: bytes, most: int, seed: int) -> bytes:
    """Mostly within one value, or by one element or attribute, since other changes rarely leave XML well-formed."""
    chance = random.Random(seed)
    values, ends = list(re.finditer(rb'="([^"]*)"', data)), list(re.finditer(rb"<(\w+)[^<>]*?(/?)>", data))
    if not (values and ends) or chance.random() < 0.1:
        return atheris.Mutate(data, most)
    value, element = chance.choice(values), chance.choice(ends)
    shape = GRAMMAR.get(element[1].decode(), GRAMMAR["field"])

    def attribute(name: str, kind) -> bytes:
        return b' %s="%s"' % (
            name.encode(),
            chance.choice(kind.choices).encode() if kind.choices else chance.choice(values)[1],
        )

    roll = chance.random()
    if roll < 0.6:
        changed = re.sub(rb'[^ -~]|["<&]', b"", atheris.Mutate(value[1], len(value[1]) + 20))
        return (data[: value.start(1)] + changed + data[value.end(1) :])[:most]
    if roll < 0.85 or not shape.children:
        return (
            data[: element.start(2)] + attribute(*chance.choice([*shape.attributes.items()])) + data[element.start(2) :]
        )[:most]
    tag = chance.choice(shape.children)
    attributes = {**GRAMMAR[tag].required, **dict([chance.choice([*GRAMMAR[tag].attributes.items()])])}
    child = b"><%s%s/>" % (tag.encode(), b"".join(attribute(*one) for one in attributes.items()))
    return (data[: element.start(2)] + child + (b"</%s>" % element[1] if element[2] else b"") + data[element.end() :])[
        :most
    ]


def like(data: bytes) -> None:
    """Whatever a pattern finds is a part of the text."""
    pattern, _, text = data.decode(errors="replace").partition("\n")
    with contextlib.suppress(Invalid):
        found = list(Like(pattern).find(text))
        assert len(found) <= len(text)
        assert all(one in text for one in found)


def seed(folder: Path) -> None:
    """The shipped rules and the examples of the docs, and a dictionary of the language's words."""
    sys.path.insert(0, str(ROOT))
    from tests.test_docs import PAGES, as_rule, blocks

    examples = [as_rule(block) for name in PAGES for block in blocks(name)]
    examples += [path.read_text(encoding="utf-8") for path in (ROOT / "rules").glob("*.xml")]
    for number, example in enumerate(examples):
        (folder / f"seed{number}").write_text(re.sub(r"\s+", " ", example), encoding="utf-8")
    words = {f"<{tag} " for tag in GRAMMAR} | {
        "{{ ",
        " }}",
        "{% ",
        " %}",
        " | ",
        "::text",
        ":contains(",
        "(*)",
        "page.url",
        *environment().filters,
        " + ",
        " ~ ",
        "[0]",
        "//",
        "days(1)",
        "%Y",
    }
    for shape in GRAMMAR.values():
        words |= {
            f" {name}='{value}'" for name, kind in shape.attributes.items() for value in kind.choices or ("a", "1")
        }
    folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in words))


if __name__ == "__main__":
    target, corpus, *options = sys.argv[1:]
    Path(corpus).mkdir(exist_ok=True)
    if target == "rule":
        seed(Path(corpus))
        options.append(f"-dict={Path(corpus).with_suffix('.dict')}")
    atheris.Setup(
        [sys.argv[0], corpus, "-timeout=10", *options],
        {"rule": rule, "like": like}[target],
        custom_mutator=mutate_rule if target == "rule" else None,
    )
    atheris.Fuzz()
