"""What every source driver must do. Subclass SourceContract in a pytest module."""

import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from webant.drivers.grants import Grants
from webant.drivers.options import options_of
from webant.drivers.registry import load_driver
from webant.errors import Mistake, Trouble
from webant.sources.driver import Address, Content, Entry, Interruption, Source
from webant.sources.spool import Spool
from webant.values.urls import SOURCE

TEXTS = ("plain", "茶 é 🍵", 'it\'s "quoted"; -- %s :name {{ x }} <b>', "=1+1")


class SourceContract:
    name: ClassVar[str]
    """The driver's entry point."""

    def holding(self, texts: Sequence[str]) -> Any:
        """Make the place that the driver reads hold one entry for each text, and no other. Give the Options for it."""
        raise NotImplementedError

    def spoil(self) -> None:
        """Take that place away, as an outage would."""
        raise NotImplementedError

    def text_of(self, entry: Entry) -> str:
        """By default a row's member `text`, a document's body, or that of a local file."""
        if isinstance(entry, Address):
            return Path(url2pathname(urlsplit(entry.url).path)).read_text(encoding="utf-8")
        return entry.body.decode() if isinstance(entry, Content) else str(entry["text"])

    def _open(self, options: Any) -> Source:
        source: Source = load_driver("source", self.name)(options, Grants())
        return source

    def _texts(self, options: Any) -> list[str]:
        return [self.text_of(entry) for entry in self._open(options).entries()]

    def test_it_says_what_it_is_and_has_options_that_a_rule_can_give(self) -> None:
        driver = load_driver("source", self.name)
        assert driver.__doc__, "webant drivers shows the first line of the class's docstring"
        options_of(driver)

    def test_it_gives_everything_once_and_unchanged(self) -> None:
        assert sorted(self._texts(self.holding(TEXTS))) == sorted(TEXTS)

    def test_an_empty_source_gives_nothing(self) -> None:
        assert self._texts(self.holding([])) == []

    def test_reading_changes_nothing_and_entries_keep_their_names(self) -> None:
        options = self.holding(TEXTS)
        first, second = (list(self._open(options).entries()) for _ in range(2))
        assert first == second

    def test_it_sees_a_change(self) -> None:
        self._texts(self.holding(["old", "same"]))
        assert sorted(self._texts(self.holding(["new", "same"]))) == ["new", "same"]

    def test_it_is_lazy_and_may_be_left_half_read(self) -> None:
        options = self.holding([str(number) for number in range(300)])
        entries = self._open(options).entries()
        assert isinstance(entries, Iterator), "entries() must yield, so that a large source needs little memory"
        assert isinstance(next(entries), Address | Content | Mapping)
        del entries
        assert len(self._texts(options)) == 300

    def test_a_run_can_keep_its_entries_from_another_thread(self) -> None:
        source, url = self._open(self.holding(TEXTS)), f"{SOURCE}contract/1"
        with tempfile.TemporaryDirectory() as folder:
            spool = Spool(Path(folder), url)
            thread = threading.Thread(target=lambda: spool.fill(source.entries()))
            thread.start()
            thread.join()
            assert b"?list=1" in spool.read(url)[1]

    def test_an_outage_is_not_taken_for_an_empty_source(self) -> None:
        options = self.holding(TEXTS)
        self.spoil()
        with pytest.raises((Mistake, Trouble, Interruption)):
            self._texts(options)
