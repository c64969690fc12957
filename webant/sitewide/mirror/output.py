"""Makes the offline copy from the notes of <mirror> and the originals that they name."""

import html
from collections.abc import Iterator
from datetime import UTC
from functools import partial
from hashlib import md5
from typing import BinaryIO

from webant import __version__
from webant.extraction.assets import rewritten
from webant.job.files.originals import ORIGINALS, Original
from webant.job.report.report import Output, Report
from webant.job.sitewide import Job, SitewideOutput
from webant.language.sitewide import is_on
from webant.reasons import Reason
from webant.sitewide.mirror.files import Files
from webant.sitewide.mirror.layout import Copy, Layout
from webant.sitewide.mirror.names import FRONT_PAGE, address_between
from webant.sitewide.mirror.warc import Warc
from webant.store.connection import scratch, transaction
from webant.store.mirrored import MirrorStore
from webant.values.codec import pack, unpack

FOLDER = "mirror"
WARC = "mirror.warc.gz"
_FRONT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={address}">
<title>{url}</title>
<p><a href="{address}">The copy of {url}</a>
"""


class MirrorOutput(SitewideOutput):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        mirror = job.setup.plan.rule.noting("mirror")
        assert mirror
        self._has_warc = is_on(mirror.warc or "false", job.setup.plan.names)
        self._path, self._store = job.folder.path, MirrorStore(job.db, ORIGINALS)
        self._files = Files(job.db, self._path)
        if not job.options.dry_run:
            with job.folder.explained():
                self._files.drop_edited()

    def publish(self, report: Report) -> None:
        with self.job.folder.explained():
            layout, start = self._lay_out()
            if start is None:
                return
            count = sum(not copy.is_twin for copy in layout.copies())
            if not self.job.options.dry_run and (lacking := self._write(layout, start)):
                report.failures.append(Reason("sitewide.originals_lost", count=lacking, path=self._path / ORIGINALS))
        report.outputs.append(Output(str(self._path / FOLDER / FRONT_PAGE), count, unit="files"))
        if self._has_warc:
            report.outputs.append(Output(str(self._path / WARC), count, unit="files"))

    def _lay_out(self) -> tuple[Layout, str | None]:
        """Also the URL of the start page."""
        job, store = self.job, self._store
        layout, start = Layout(scratch(job.db), job.setup.site.comparable, job.setup.plan.codec), None
        with transaction(job.db):
            store.begin()
            for visit, asked in store.pages(job.run.id):
                page = Original.restored(job.notes.data(visit, "mirror"))
                start = start or page.url
                layout.add(page.url, page)
                layout.alias(asked, page.url)
                store.name(page.name)
                store.want(self._assets(page))
            for note in job.notes.pending("mirror"):
                store.name(Original.restored(note).name)
            for url, detail in store.wanted():
                asset = Original.restored(unpack(detail))
                # What a page uses as a style sheet is one, whatever a link to it took it for.
                layout.add(url, asset, replaces=asset.outline.kind == "css")
                store.want(self._assets(asset))
            store.forget_unwanted(job.run.id)
            layout.settle()
        return layout, start

    def _assets(self, original: Original) -> Iterator[str]:
        stopped = self.job.setup.site.stopped
        return (url for url, role in original.outline.roles.items() if role != "link" and not stopped(url))

    def _write(self, layout: Layout, start: str) -> int:
        """The result is how many files could not be made."""
        files, front = self._files, f"{FOLDER}/{FRONT_PAGE}"
        others = [front, *[WARC] * self._has_warc]
        files.remove_others(lambda path: path in others or layout.has_file(path.partition("/")[2]))
        files.claim(others)
        files.claim(f"{FOLDER}/{copy.path}" for copy in layout.copies())
        lacking = sum(not self._write_copy(copy, layout) for copy in layout.copies() if not copy.is_twin)
        page = _FRONT.format(address=address_between(FRONT_PAGE, layout.path_of(start) or ""), url=html.escape(start))
        files.write(front, b"", lambda file: file.write(page.encode()))
        if self._has_warc:
            recipe = md5()
            for entry in self._archived(layout):
                # A server that cannot say "unchanged" sends the same document with another date.
                recipe.update(pack((*entry[:3], entry.media_type) if isinstance(entry, Original) else entry[:2]))
            if not files.is_current(WARC, recipe.digest()):
                files.write(WARC, recipe.digest(), partial(self._write_warc, layout))
        for file in (self._path / ORIGINALS).glob("*"):
            if not self._store.is_named(file.name):
                file.unlink(missing_ok=True)
        return lacking

    def _write_copy(self, copy: Copy, layout: Layout) -> bool:
        original, path = copy.original, f"{FOLDER}/{copy.path}"
        outline = original.outline
        targets = {url: layout.path_of(url) for url in outline.roles}
        recipe = md5(pack([__version__, original.name, outline, targets])).digest()
        if self._files.is_current(path, recipe):
            return True
        if not self._has(original):
            return False
        if not outline.kind:
            self._files.link(path, recipe, original.name)
            return True

        def place(url: str, role: str) -> str | None:
            target = targets.get(url)
            return target and address_between(copy.path, target)

        with original.open(self._path) as body:
            self._files.write(path, recipe, lambda file: file.write(rewritten(outline, body.read(), place)))
        return True

    def _has(self, original: Original) -> bool:
        return (self._path / ORIGINALS / original.name).is_file()

    def _archived(self, layout: Layout) -> Iterator[Original | tuple[str, str, str]]:
        """The documents, and the redirects with their dates."""
        for url, _, original, _ in layout.copies():
            if self._has(original):
                yield original
                if url != original.url:
                    yield url, original.url, original.fetched
        yield from ((url, target, original.fetched) for url, target, original in layout.redirects())

    def _write_warc(self, layout: Layout, file: BinaryIO) -> None:
        warc = Warc(file, self._path, self.job.run.started.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
        for entry in self._archived(layout):
            if isinstance(entry, Original):
                warc.add(entry)
            else:
                warc.add_redirect(*entry)
