"""Numbers as people write them, with a currency or unit around them."""

import re
import unicodedata
from decimal import Decimal

from webant.errors import Unreadable, quoted
from webant.reasons import Reason
from webant.values.locales import Conventions

_LONGEST = 1000
_PLAIN = re.compile(r"[$€£¥]?(\d{1,15}(?:\.\d\d?)?)")
_WIDE = str.maketrans("．，－−–＋٫٬", ".,---+.,")
_NUMBER = re.compile(
    r"""(?P<digits>
          (?: \d{1,3}(?:[\ \u00a0\u202f\u2009'’]\d{3}(?!\d))+ | \d+ | (?<![\w.])(?=\.\d) )
          (?:[.,]\d+)*
        )(?P<exponent>[eE][+-]?\d{1,2}(?!\w))?""",
    re.VERBOSE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})")
_CURRENCY = r"(?:[$€£¥￥₹₩₽]|[A-Z]{1,2}\$|[A-Z]{3})"
_MINUS = re.compile(rf"(?:^\s*-\s*|(?<![A-Za-z\d-])-){_CURRENCY}\s*$|(?:^\s*-\s*|(?<![A-Za-z\d-])-|[$€£¥￥₹₩₽]-)$")
_MONEY_BEFORE = re.compile(rf"{_CURRENCY}\s*$")
_SCALES = {
    "十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "천": 3, "만": 4, "억": 8,
    "thousand": 3, "tsd": 3, "тыс": 3, "lakh": 5, "crore": 7, "k": 3,
    "million": 6, "millionen": 6, "millones": 6, "milioni": 6, "mio": 6, "mln": 6, "mn": 6, "млн": 6,
    "billion": 9, "milliard": 9, "milliarden": 9, "mrd": 9, "bln": 9, "bn": 9, "млрд": 9, "trillion": 12,
}  # fmt: skip
# 余 and 多 mean "and more". 千克, 千米 and their like are units, not scales.
_SCALE_SIGNS = re.compile(r"\s*[余多+]?((?:[万萬亿億천만억]|[十百千](?![克米瓦卡焦帕赫伏分]))+)")
_SCALE_WORD = re.compile(r"\s*([^\W\d]+)(?![\d/])")
_LETTER = re.compile(r"([KMBwm])(?![A-Za-z\d²³/])")


def read_number(text: str, conventions: Conventions) -> Decimal:
    """The one number in `text`. Two numbers, or one with two readings, are Unreadable."""
    if plain := _PLAIN.fullmatch(text):
        return Decimal(plain[1])
    if len(text) > _LONGEST:
        raise Unreadable(Reason("values.number_too_long", text=quoted(text)))
    narrow = text.translate(_WIDE)
    found = list(_NUMBER.finditer(narrow))
    found[1:] = [later for later in found[1:] if not _is_power_of_unit(later)]
    if not found:
        raise Unreadable(Reason("values.no_number", text=quoted(text)))
    if len(found) > 1:
        raise Unreadable(Reason("values.several_numbers", text=quoted(text)))
    before, after = narrow[: found[0].start()], narrow[found[0].end() :]
    if any(unicodedata.name(letter, "").startswith("VULGAR FRACTION") for letter in after[:2]):
        raise Unreadable(Reason("values.fraction", text=quoted(text)))
    if before.strip().startswith("(") and after.strip() == ")" and _MONEY_BEFORE.search(before):
        raise Unreadable(Reason("values.bracketed_number", text=quoted(text)))
    number = Decimal(_with_point(found[0]["digits"], text, conventions) + (found[0]["exponent"] or ""))
    if scale := _scale(before, after, text):
        number = number.scaleb(scale)
    number = Decimal(format(number, "f"))
    if number and (_MINUS.search(before) or before.rstrip().endswith(("负", "負", "零下", "minus"))):
        return number.copy_negate()
    return number


def _is_power_of_unit(found: re.Match[str]) -> bool:
    return found[0] in ("2", "3") and found.string[found.start() - 1] in "mt"


def _scale(before: str, after: str, text: str) -> int:
    if signs := _SCALE_SIGNS.match(after):
        return sum(_SCALES[sign] for sign in signs[1])
    word = found[1] if (found := _SCALE_WORD.match(after)) else ""
    if word not in ("K", "ks") and (scale := _SCALES.get(word.lower().removesuffix("s")) or _SCALES.get(word.lower())):
        return scale
    letter = _LETTER.match(after)
    if not letter or (letter[1] == "m" and not _MONEY_BEFORE.search(before)):
        return 0
    raise Unreadable(Reason("values.unit_or_scale", letter=letter[1], text=quoted(text)))


def _with_point(digits: str, text: str, conventions: Conventions) -> str:
    """Drop the grouping marks, and make the decimal mark a point."""
    digits = re.sub(r"[^\d.,]", "_", digits)
    marks = re.findall(r"[.,]", digits)
    if not marks:
        return digits.replace("_", "")
    whole, last, fraction = digits.rpartition(marks[-1])
    if marks.count(last) > 1:
        whole, fraction = digits, ""
    elif len(marks) == 1 and len(fraction) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole):
        mark = _format_mark(conventions.format) or conventions.decimal_mark()
        if mark is None:
            raise Unreadable(Reason("values.thousands_or_decimals", text=quoted(text), mark=last))
        if mark != last:
            whole, fraction = digits, ""
    grouped = re.sub(r"[.,]", "_", whole)
    if "_" in grouped and (not _GROUPED.fullmatch(grouped) or {".", ","} <= set(whole)):
        raise Unreadable(Reason("values.bad_grouping", text=quoted(text)))
    return (grouped.replace("_", "") or "0") + (f".{fraction}" if fraction else "")


def _format_mark(pattern: str | None) -> str | None:
    """The decimal mark of a format such as #,##0.00 or 1.234,56. A lone mark before three places groups."""
    marks = re.findall(r"[.,]", pattern or "")
    if not pattern or not marks:
        return None
    last: str = marks[-1]
    if len(set(marks)) == 1 and re.search(r"[.,](?:##[#0]|\d(?<!0)\d\d)(?![#\d])", pattern):
        return "." if last == "," else ","
    return last
