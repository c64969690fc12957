from hashlib import md5
from importlib.util import find_spec
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webant.crawl.protocols import runner_of
from webant.extraction.media import Media
from webant.extraction.results import Problem
from webant.items import item_context
from webant.job.files.metadata import KeptMetadata
from webant.job.policy.secrets import Seal
from webant.language.model import Field
from webant.language.records import METADATA, RecordKind
from webant.media.reader import LIBRARIES
from webant.pipelines.base import RunPipeline
from webant.reasons import Reason
from webant.store.visits import Outcome
from webant.values import urls
from webant.values.codec import Value, pack, unpack


class MediaPipeline(RunPipeline):
    """Gives a record the metadata of each PDF and MP3 that a field of it has downloaded, as FIELD_title and so on.

    A field of the rule's own is never overwritten. On a page with <index>, the files also go into the index's pdf and
    mp3 tables. It is off without such fields, and without the extra `media`.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        rule = self._run.rule
        has_files = any(isinstance(item, Field) and item.type == "file" for item in rule.filters())
        if not (has_files and all(map(find_spec, LIBRARIES))):
            raise NotConfigured
        has_text = bool(rule.noting("index"))
        self._kept = KeptMetadata(self._run.folder.work, runner_of(crawler).media, rule.encoding, has_text=has_text)

    async def process_item(self, item: Any) -> Any:
        if context := item_context.get():
            await self._describe(item, self._run.plan.kinds[context.record.name], context.outcome)
        return item

    async def _describe(self, fields: dict[str, Value], kind: RecordKind, outcome: Outcome) -> None:
        for name, folder in kind.files.items():
            paths = value if isinstance(value := fields.get(name), list) else [value]
            files = [await self._read(name, path, folder, outcome) for path in paths]
            for key in dict.fromkeys(key for media in files for key in METADATA.get(media.kind, ())):
                values = [media.values.get(key) for media in files]
                fields.setdefault(f"{name}_{key}", values if isinstance(value, list) else values[0])
        for name, inner in kind.members.items():
            if isinstance(inner, RecordKind) and isinstance(fields.get(name), list):
                for one in fields[name]:
                    await self._describe(one, inner, outcome)

    async def _read(self, field: str, path: Value, folder: str, outcome: Outcome) -> Media:
        name = str(path).rpartition("/")[2]
        digest, _, kind = name.partition(".")
        is_downloaded = kind in METADATA and name in outcome.downloads
        if not is_downloaded or not (file := self._run.storage.path(name, folder)).is_file():
            return Media("other")
        url = outcome.downloads[name]
        media = await self._kept.of(file, kind, Seal(self._run.site.secrets, urls.origin(url)))
        if media.fault:
            outcome.problems.append(Problem("unreadable", url, 0, Reason("common.at", place=field, reason=media.fault)))
        if outcome.notes and "index" in outcome.notes and media.kind == kind:
            from webant.extraction.indexed import file_note

            outcome.indexed_files[url] = file_note(media, digest, file.stat().st_size)
        return media


def note_files(outcome: Outcome) -> None:
    """After all of a visit's records: put the files that the pipeline has read into its note for the index."""
    if outcome.notes and outcome.indexed_files:
        data = pack(unpack(outcome.notes["index"][1]) | {"files": outcome.indexed_files})
        outcome.notes["index"], outcome.indexed_files = (md5(data).digest(), data), {}
