"""Who wrote an article."""

import re
from collections.abc import Iterator

from webant.extraction.article.declared import Declared
from webant.extraction.article.outline import Box, Line, size_of
from webant.extraction.text import collapse

_METAS = ("author", "article:author", "og:article:author", "citation_author", "dc.creator", "parsely-author", "byl")
_CHINESE_LABEL = r"(?:作\s?者|撰[稿文]人?|著者|执笔|(?<![\u4e00-\u9fff])文)\s*[:：/／|丨]"
_REPORTER_LABEL = r"(?:[记記]者|通讯员)[\s:：]+(?![\u4e00-\u9fff]{5}(?<!报)(?<!报道))"
_BY = r"^\W*(?:(?:written|posted|story|words|analysis|review)\s)?by(?:\s*:|\s(?!(?-i:the|an?)\s)|$)"
_LABEL = rf"{_CHINESE_LABEL}|{_REPORTER_LABEL}|{_BY}|\bpor:|^(?:authors?|autora?|auteur|автор)\s?:"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = rf"(?:{_MONTH}\s\d\d?(?:st|nd|rd|th)?|\d\s{_MONTH})"
_MOMENT = (
    rf"(?:\d{{4}}|\d[:.h/-]\d\d|\d\s?[ap]\.?m\.?|\sago|(?:to|yester)day|{_DAY})"
    r"(?:\s?(?:[ap]\.?m\.?|uhr|\(?(?-i:[A-Z]{1,4}T|UTC)(?:[+-][\d:]{1,5})?\)?)){0,2}"
)
_BY_WORD = r"(?:(?:written|posted)\s)?(?:by|von|por|par|oleh)"
_LATER_BY = rf"(?:{_MOMENT}[\s,–—-]{{1,3}}|[|•·]\s?){_BY_WORD}:?\s(?!(?-i:the|an?)\s)"
_LABELLED = re.compile(rf"(?:{_LABEL}|^(?:von|por|par|oleh)\s|{_LATER_BY})\s*(?P<names>.*)", re.IGNORECASE)
_BEFORE_DATE = r"(?:(?:publi\w+|posted|last|updated|on|(?:mon|tues|wednes|thurs|fri|satur|sun)day)[\s,:]+)"
_DATELINE = re.compile(
    rf"{_BEFORE_DATE}+\d|{_BEFORE_DATE}*{_MONTH}\s\d\d?(?:st|nd|rd|th)?\b(?!\s{_MONTH})", re.IGNORECASE
)
_PREFIX = re.compile(rf"^.{{0,12}}?(?:{_LABEL})\s*|^(?:von|por|par|oleh)\s+|^.{{0,8}}?[记記]者", re.IGNORECASE)
_AFTER_NAMES = re.compile(
    r"""[|•·(（)）【】\[\]]|\s[-–—/@]|\s(?:on|in|at|for|updated|publi[sczé]\w*|posted|last|follow)\b|\s\d|,\s?\d
    |\s(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\s\d|\s(?:mon|tues|wednes|thurs|fri|satur|sun)day
    |(?:文章|信息)?[来來]源|(?:发布|发表|更新)?(?:时间|日期)|发[布表]|[责責]任?[编編]|编辑|点击|浏览|阅读|\s[图摄]\s?[/／]|摄影|报道
    |字[号体]|[^\s:：]*[:：]""",
    re.VERBOSE | re.IGNORECASE,
)
_BETWEEN_NAMES = re.compile(
    r"\s*(?:[、，;；]|,(?!\s*[JS]r\b)|\s(?:and|&|und|et)\s|(?<=[\u4e00-\u9fff])\s(?=[\u4e00-\u9fff]))\s*", re.IGNORECASE
)
_NOBODY = re.compile(
    r"https?:|www\.|\S@|^@|^\d+\s|\.(?:com|net|org|cn)\b|^[\W\d]*$|^(?:by|authors?|unknown|anonymous|null|none|佚名|未知|不详|匿名|作者|通讯员|记者)$",
    re.IGNORECASE,
)
# A name of two characters is spaced out to the width of three.
_PADDED = re.compile(r"\b([\u4e00-\u9fff]) ([\u4e00-\u9fff])\b")
_JOB = re.compile(r"\b(?:writer|reporter|editor|correspondent|contributor|columnist|staff)\b", re.IGNORECASE)
_NAMED = re.compile(r"author(?!post)|authi\b|byline|writer|zuozhe", re.IGNORECASE)
_REPORTER = re.compile(r"[（(][^（()）]{0,12}?记者\s*([\u4e00-\u9fff\s、]{2,30})[）)]")


def find_author(declared: Declared, credits: list[Line], text: list[Line]) -> str | None:
    """The first source that names somebody. The site's own name counts only if no source names anyone else."""
    site = None
    for written in _candidates(declared, credits, text):
        if names := list(dict.fromkeys(name for one in written for name in _names(one))):
            if people := [name for name in names if name.casefold() not in declared.site_names]:
                return ", ".join(people)
            site = site or names[0]
    return site


def is_byline(line: Line) -> bool:
    found = _LABELLED.match(line.text) if line.size < 120 and not line.is_sentence else None
    return bool(found and not found["names"][:1].islower() and not line.text.endswith(":"))


def _candidates(declared: Declared, credits: list[Line], text: list[Line]) -> Iterator[list[str]]:
    yield declared.member("author")
    for line in credits:
        if (found := _LABELLED.search(line.text)) and not line.text.endswith("。"):
            after = [other.text for other in credits if other.index == line.index + 1]
            yield [found["names"]] if found["names"] else after
    for line in text[:2] + text[-1:]:
        if found := _REPORTER.search(line.text):
            yield [found[1]]
    for name in _METAS:
        # Scholarly pages write one author to a tag, as "Surname, Given".
        yield [" ".join(one.split(", ")[::-1]) if name == "citation_author" else one for one in declared.meta(name)]
    for line in credits:
        yield [collapse(node.text_content or "") for node, box in line.pieces if _is_named(box)]


def _is_named(box: Box) -> bool:
    names = f"{box.names} {box.attributes.get('rel')} {box.parent.names if box.parent else ''}"
    return bool(_NAMED.search(names)) and box.tag != "time" and not re.search("date|time|bio|desc", box.names, re.I)


def _names(written: str) -> list[str]:
    if re.match("https?:", written) or _DATELINE.match(written):
        return []
    written = _AFTER_NAMES.split(_PREFIX.sub("", written[:300]), maxsplit=1)[0]
    written = _PADDED.sub(r"\1\2", written)
    names = [name.strip(" ,:/／-") for name in _BETWEEN_NAMES.split(written)]
    names = [name for name in names if not _NOBODY.search(name) and size_of(name) <= 45 and name.count(" ") < 5]
    return names[:1] + [name for name in names[1:] if not _JOB.search(name)]
