"""The Scrapy settings of a webant project. A project of your own begins with `from webant.settings import *`.

The rule spider adds its own scheduler, middlewares and pipelines (see crawl/components.py), so you may assign
ITEM_PIPELINES and the like as in any Scrapy project.
"""

import sys

from webant import __version__

BOT_NAME = "webant"
USER_AGENT = f"Mozilla/5.0 (compatible; webant/{__version__})"
SPIDER_MODULES = ["webant.spiders"]
COMMANDS_MODULE = "webant.commands"

LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
# A large CSV or the publishing at a run's end holds the loop up, and nothing else is waiting then.
EVENT_LOOP_LAG_THRESHOLD = 0
FEED_EXPORT_ENCODING = "utf-8"
FEED_MODE = "append"
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}

# Scrapy's own defaults for these would let a page or a neighbour on the machine do harm.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
ROBOTSTXT_OBEY = True
DOWNLOAD_HANDLERS: dict[str, str | None] = {"file": None, "data": None, "s3": None, "ftp": None}
DOWNLOAD_MAXSIZE = 32_000_000
WEBANT_FILE_MAXSIZE = 2_000_000_000
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_TIMEOUT = 120

if sys.platform != "win32":
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"
