"""Collected text whose encoding nothing names, such as a CSV file. Nobody looks at it before it is published."""

import re

from webant.language.faults import Fault
from webant.language.markup import decode, encoding_and_text
from webant.reasons import Reason

# What a wrong encoding leaves behind: private characters, or one Han character inside a Latin word.
_MISREAD = re.compile(r"[\ue000-\uf8ff]|[a-z][\u3400-\u9fff][a-z]")


def decode_collected(data: bytes, faults: list[Fault]) -> str:
    """Unicode, GBK and Western text are read. What may be any other encoding is a fault, so that it is named."""
    encoding, text = encoding_and_text(data)[0], decode(data, faults)
    if not (faults or encoding.startswith("utf") or re.match(r"\s*<\?xml[^>]*encoding", text)):
        is_expected = encoding == "cp1252" or (encoding.startswith("gb") and _is_chinese(text))
        if doubt := _MISREAD.search(text) if is_expected else re.search(r"[^\0-\x7f]", text):
            faults.append(Fault(text.count("\n", 0, doubt.start()) + 1, Reason("rule.not_text", encoding=encoding)))
    return text


def _is_chinese(text: str) -> bool:
    """Russian, Japanese and Korean decode as GBK too: into kana, rare characters, or the first common ones."""
    codes = [one.encode("gb18030") for one in re.findall("[\u3040-\u30ff\u3400-\u9fff]", text[:200_000])]
    common = [code[0] for code in codes if 0xB0 <= code[0] <= 0xD7 and code[1] > 0xA0]
    return 10 * len(common) >= 7 * len(codes) - 7 and (len(set(common)) < 8 or max(common) > 0xC8)
