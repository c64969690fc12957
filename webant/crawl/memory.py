"""Sets the collector and the allocator for a crawl, which makes and frees a document's tree again and again."""

import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_memory() -> None:
    # What has been loaded stays for good, and the collector need not keep walking it.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    gc.enable()
    # glibc would give each tree's memory back to the system, and ask for it again for the next.
    with suppress(AttributeError, OSError, TypeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 16_000_000)
        mallopt(_M_MMAP_THRESHOLD, 4_000_000)
