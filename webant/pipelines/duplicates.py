from typing import Any

from webant.items import Duplicate, item_context
from webant.pipelines.base import RunPipeline


class DuplicatesPipeline(RunPipeline):
    """Drops a record whose MD5 the run has seen, before any other pipeline sees it. The report counts it."""

    def process_item(self, item: Any) -> Any:
        current = item_context.get()
        if current and current.version.digest in self._run.digests:
            raise Duplicate
        return item
