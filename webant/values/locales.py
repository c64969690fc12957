"""What a locale or a page's language settles about numbers and dates."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

# Languages whose countries disagree, so that a page's bare language tag settles nothing.
_SPLIT_ON_NUMBERS = frozenset({"es"})
_SPLIT_ON_DATES = frozenset({"en"})


@dataclass(slots=True)
class Conventions:
    """How to read one field: `format` and `locale` come from the rule, and `language` from the page."""

    now: datetime
    format: str | None = None
    locale: str | None = None
    language: str | None = None
    zone: tzinfo | None = None
    used_now: bool = False
    """Set when a value was read relative to `now`, and so would read differently on another day."""

    def decimal_mark(self) -> str | None:
        locale = self._settling(_SPLIT_ON_NUMBERS)
        return str(locale.number_symbols["latn"]["decimal"]) if locale else None

    def date_order(self) -> str | None:
        """Such as "DMY"."""
        locale = self._settling(_SPLIT_ON_DATES)
        if locale is None:
            return None
        pattern = locale.date_formats["short"].pattern.upper()
        return "".join(sorted("DMY", key=pattern.find))

    def _settling(self, split: frozenset[str]) -> "Locale | None":
        if self.locale:
            return find_locale(self.locale)
        if self.language and self.language.lower() not in split:
            return find_locale(self.language)
        return None


@lru_cache(maxsize=256)
def find_locale(tag: str) -> "Locale | None":
    """The locale for a tag such as de, zh-CN or en_GB."""
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(tag.strip().replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None
