"""Numbers as people write them, with a currency or unit around them."""

import re
import unicodedata
from decimal import Decimal

from webant.errors import Unreadable, quoted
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
    "万亿": 12, "千万": 7, "百万": 6, "十万": 5, "亿": 8, "億": 8, "万": 4, "萬": 4, "千": 3, "百": 2,
    "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12,
}  # fmt: skip
# 千克, 千米 and their like are units, not scales.
_SCALE = re.compile(rf"\s*({'|'.join(_SCALES)})(?![a-z]|(?<=[千百])[克米瓦卡焦帕赫伏分])", re.IGNORECASE)
_LETTER = re.compile(r"([kKMBwm])(?![A-Za-z\d²³/])")


def read_number(text: str, conventions: Conventions) -> Decimal:
    """The one number in `text`. Two numbers, or one with two readings, are Unreadable."""
    if plain := _PLAIN.fullmatch(text):
        return Decimal(plain[1])
    if len(text) > _LONGEST:
        raise Unreadable(f"{quoted(text)} is too long to be a number; narrow the selector")
    narrow = text.translate(_WIDE)
    found = list(_NUMBER.finditer(narrow))
    found[1:] = [later for later in found[1:] if not _is_power_of_unit(later)]
    if not found:
        raise Unreadable(f"{quoted(text)} holds no number; give it a meaning with <map>")
    if len(found) > 1:
        raise Unreadable(f"{quoted(text)} holds several numbers; pick one with like or regex")
    before, after = narrow[: found[0].start()], narrow[found[0].end() :]
    if any(unicodedata.name(letter, "").startswith("VULGAR FRACTION") for letter in after[:2]):
        raise Unreadable(f"{quoted(text)} holds a fraction; rewrite it with <replace>")
    if before.strip().startswith("(") and after.strip() == ")" and _MONEY_BEFORE.search(before):
        raise Unreadable(f"{quoted(text)} may be negative or only in brackets; rewrite the bracket with <replace>")
    number = Decimal(_with_point(found[0]["digits"], text, conventions) + (found[0]["exponent"] or ""))
    if scale := _scale(before, after, text):
        number = number.scaleb(scale)
    number = Decimal(format(number, "f"))
    return number.copy_negate() if number and _MINUS.search(before) else number


def _is_power_of_unit(found: re.Match[str]) -> bool:
    return found[0] in ("2", "3") and found.string[found.start() - 1] in "mt"


def _scale(before: str, after: str, text: str) -> int:
    if word := _SCALE.match(after):
        return _SCALES[word[1].lower()]
    letter = _LETTER.match(after)
    if not letter or (letter[1] == "m" and not _MONEY_BEFORE.search(before)):
        return 0
    if letter[1] == "k":
        return 3
    raise Unreadable(
        f'"{letter[1]}" in {quoted(text)} may be a unit or a scale; '
        f'say which with <replace text="{letter[1]}" with=""/> or with=" thousand" (or million)'
    )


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
            raise Unreadable(
                f'{quoted(text)} is ambiguous: "{last}" may group thousands or start decimals; '
                'add locale="en-US" (1,234.5) or locale="de-DE" (1.234,5) to the field or the rule'
            )
        if mark != last:
            whole, fraction = digits, ""
    grouped = re.sub(r"[.,]", "_", whole)
    if "_" in grouped and (not _GROUPED.fullmatch(grouped) or {".", ","} <= set(whole)):
        raise Unreadable(f"{quoted(text)} is not grouped as a number; pick the number with like or regex")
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
