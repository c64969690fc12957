from typing import Any

from webant.items import fields_of, item_context
from webant.job.identity import version_of
from webant.pipelines.base import RunPipeline


class PublishingPipeline(RunPipeline):
    """The last pipeline. It takes each record as the others left it, to be committed with its visit.

    Tables are fed from those commits. At the end of the run, or when it is stopped, files are written and
    tables are brought up to date.
    """

    def process_item(self, item: Any) -> Any:
        if current := item_context.get():
            if item is None:
                raise TypeError("a pipeline's process_item returned nothing; end it with: return item")
            if current.may_be_changed:
                current.version = version_of(current.record, current.version.digest, fields_of(item))
            self._run.digests.add(current.version.digest)
            current.is_kept = True
        return item

    def close_spider(self) -> None:
        if self._run.report is None:
            self._run.conclude()
