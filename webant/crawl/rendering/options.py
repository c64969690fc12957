"""Which Chromium renders pages, and how much one page may take. Nothing here loads Playwright."""

import os
import shutil
from typing import NamedTuple

from scrapy.settings import BaseSettings

from webant.errors import Mistake, need_extra, quoted
from webant.reasons import Reason

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


class RenderOptions(NamedTuple):
    chromium: str
    seconds: float
    """For one page in all."""
    wait: float
    """For one element, one answer or one script."""
    steps: int
    """Clicks, and scrolls to the end."""
    tabs: int
    size: int

    @classmethod
    def of(cls, settings: BaseSettings) -> "RenderOptions":
        """Raises Mistake if pages cannot be rendered here."""
        need_extra("render", 'render="true"', "scrapy_playwright", "playwright")
        return cls(
            _chromium(_given(settings, "WEBANT_CHROMIUM")),
            _number(settings, "WEBANT_RENDER_SECONDS", 300),
            _number(settings, "WEBANT_RENDER_WAIT", 20),
            _number(settings, "WEBANT_RENDER_STEPS", 1000),
            _number(settings, "WEBANT_RENDER_TABS", 4),
            settings.getint("DOWNLOAD_MAXSIZE") or 2**28,
        )


def _given(settings: BaseSettings, name: str) -> str:
    return str(settings.get(name, os.environ.get(name, ""))).strip()


def _number(settings: BaseSettings, name: str, default: int) -> int:
    given = _given(settings, name) or str(default)
    if not (given.isdecimal() and 0 < int(given[:10]) < 10**9):
        raise Mistake(Reason("render.bad_setting", name=name, given=quoted(given)))
    return int(given)


def _chromium(given: str) -> str:
    if found := next(filter(None, map(shutil.which, [given] if given else _PROGRAMS)), None):
        return found
    if given:
        raise Mistake(Reason("render.no_program", given=quoted(given)))
    raise Mistake(Reason("render.no_browser"))
