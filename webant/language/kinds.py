"""The kinds of value that an attribute can hold, each with its check."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from w3lib.encoding import resolve_encoding

from webant.errors import suggestion
from webant.language.css import compile_css
from webant.language.faults import Invalid
from webant.language.paths import check_xpath, compile_json_path
from webant.language.patterns import compile_like, compile_regex
from webant.language.queries import check_query
from webant.language.templates import compile_expression, compile_template
from webant.values.locales import find_locale

_NAME = r"(?!__)[^\W\d][\w-]{0,99}"
_UNITS = {"": 0, "b": 0, "kb": 1, "mb": 2, "gb": 3, "tb": 4}


@dataclass(frozen=True, slots=True)
class Kind:
    check: Callable[[str], object]
    """Raises Invalid."""
    choices: tuple[str, ...] = ()
    verbatim: bool = False
    """Whether white space around the value, and an empty value, mean something."""


def _matching(pattern: str, remedy: str) -> Kind:
    def check(value: str) -> None:
        if not re.fullmatch(pattern, value):
            raise Invalid(remedy)

    return Kind(check)


def one_of(*choices: str) -> Kind:
    def check(value: str) -> None:
        if value not in choices:
            raise Invalid(f"it is not a known value; {suggestion(value, choices)}")

    return Kind(check, choices)


def _encoding(label: str) -> None:
    if resolve_encoding(label) in (None, "replacement"):
        raise Invalid("browsers know no such encoding; write one such as utf-8, gbk, big5 or windows-1252")


def _locale(tag: str) -> None:
    if find_locale(tag) is None:
        raise Invalid("there is no such locale; write one such as en-US, de-DE or zh-CN")


def _timezone(name: str) -> None:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        remedy = suggestion(name, available_timezones(), "write one such as Asia/Shanghai or UTC")
        raise Invalid(f"there is no such time zone; {remedy}") from None


def byte_count(text: str) -> int:
    size = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,6})?) ?([kmgt]?b|)", text.lower())
    if not size or not float(size[1]):
        raise Invalid("it is not a size; write a number of bytes, or one such as 500MB")
    return int(Decimal(size[1]) * 1000 ** _UNITS[size[2]])


def names_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in re.split(r"[\s,，]+", text) if name))


def _header_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
        raise Invalid("it is not a header name; write one such as Accept-Language")
    if re.fullmatch("host|content-length|transfer-encoding|connection|upgrade|expect|proxy-.*", name.lower()):
        raise Invalid("webant sets this header itself; remove it")


def _test_of_page(source: str) -> None:
    """A CSS selector for an HTML page, or JMESPath for a JSON one."""
    try:
        compile_json_path(source)
    except Invalid:
        compile_css(source)


def _element(source: str) -> None:
    css = compile_css(source)
    if css.text or css.attribute or css.scoped:
        raise Invalid(
            'it must name an element of the page; write one such as "button.more", without ::text or ::attr()'
        )


def revisit_seconds(text: str) -> float:
    if text in ("never", "always"):
        return float("inf") if text == "never" else 0.0
    span = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", text)
    if not span:
        raise Invalid('it is not a time span; write "never", or one such as 30m, 12h, 7d or 2w')
    return float(span[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[span[2]]


ANYTHING = Kind(str, verbatim=True)
TEXT = Kind(str)
NAME = _matching(_NAME, "it is not a name; use up to 100 letters, digits, _ and -, beginning with a letter")
RULE_NAME = _matching(r"\w[\w.-]{0,99}", "it cannot name a job folder; use up to 100 letters, digits, _ and -")
NAMES = _matching(rf"{_NAME}(?:[\s,，]+{_NAME})*", "it is not a list of field names; separate them with spaces")
PATH = _matching(rf"{_NAME}(?:\.[\w-]+)*", "it is not a name; write one such as teaser or page.url, with no braces")
HEADER_NAME = Kind(_header_name)
PAGE_TEST = Kind(_test_of_page)
REVISIT = Kind(revisit_seconds)
DELIMITER = _matching(r'tab|\\t|[^\w"]', 'it is not one sign between cells; write one such as ";" or "tab"')
COUNT = _matching(r"[0-9]{1,15}", "it is not a whole number; write digits only, as in 1000")
POSITIVE = _matching(r"0*[1-9][0-9]{0,14}", "it is not a whole number above 0; write digits only, or leave it out")
SECONDS = _matching(r"[0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+", "it is not a number of seconds; write one such as 0.5")
WEIGHT = _matching(r"-?(?:[0-9]{1,6}(?:\.[0-9]+)?|\.[0-9]+)", "it is not a number; write one such as 0.5")
SHARE = _matching(r"(?:100|[0-9]{1,2}(?:\.[0-9]+)?) ?[%％]|0", "it is not a percentage; write one such as 95%")
BYTES = Kind(byte_count)
FLAG = one_of("true", "false")
SWITCH = _matching(rf"true|false|{{{{ *{_NAME} *}}}}", "it is no switch; write true, false or a {{ param }}")
ENCODING = Kind(_encoding)
LOCALE = Kind(_locale)
TIMEZONE = Kind(_timezone)
CSS = Kind(compile_css)
ELEMENT = Kind(_element)
XPATH = Kind(check_xpath)
JSON_PATH = Kind(compile_json_path)
REGEX = Kind(compile_regex, verbatim=True)
SQL = Kind(check_query)
LIKE = Kind(compile_like)
TEMPLATE = Kind(compile_template, verbatim=True)
TRIMMED_TEMPLATE = Kind(compile_template)
EXPRESSION = Kind(compile_expression)
