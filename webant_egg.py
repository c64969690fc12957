"""The Scrapy settings of the egg that scrapyd-deploy builds from a clone.

scrapyd puts an egg last on the path, where another webant on the node would run in its place. So these settings
stand outside the package, and put the egg first. That holds for the other webant's copy of this file too.
"""

import sys

sys.path.sort(key=lambda entry: not entry.endswith(".egg"))

from webant.settings import *  # noqa: F403
