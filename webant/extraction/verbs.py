"""The words by which English and Chinese web applications name what they do."""

import re
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SIGN_OUT = _set("logout tuichu zhuxiao 退出 注销 登出")
DESTROYING = _set("delete del remove destroy trash purge erase truncate uninstall shanchu qingkong 删除 刪除 移除 清空")
SURE = (
    SIGN_OUT
    | DESTROYING
    | _set(
        """edit modify untrash undelete revert rollback unpublish unapprove deactivate unsubscribe unfollow unwatch
        toggle markread addtocart addnew bianji xiugai tianjia 编辑 編輯 修改 添加 新增 新建"""
    )
)
"""As a whole piece of an address, these name an action unless they are a page's title."""
THINGS = _set("new update block pin flag spam sticky star copy drop lock mark set check build run")
"""Doubtful words that also name a kind of page, as in /pin/7."""
DOUBTFUL = THINGS | _set(
    """add create insert save rename move duplicate clone restore reset clear cancel close reopen approve reject accept
    publish activate enable disable install upgrade hide unhide unlock ban unban subscribe follow watch like unlike
    vote upvote downvote react apply ignore forbid customize changestatus buy pay send sync flush exit quit
    shenhe zhiding quxiao baocun 审核 置顶 取消 保存 发布"""
)
"""These have other meanings too, and name an action only with more evidence."""
PROSE = _set("a an the to of for and or your how")
"""A name with one of these is a title."""
READING = _set(
    """view show list index detail info search query get fetch load read next more history display download export
    preview"""
)

_SOMETHING = (
    "(?:all|my|do|user|member|account|admin|post|page|thread|topic|reply|comment|msg|message|pm|news|article|file|"
    "item|product|goods|order|cart|link|tag|cat|category|image|pic|attach|attachment|cache|subscription|id)s?"
)
_VERB = "|".join(sorted((word for word in SURE | DOUBTFUL if word.isascii()), key=len, reverse=True))
_GLUED = re.compile(
    rf"({_SOMETHING})?({_VERB})({_SOMETHING})?|(delete|remove|edit)(?!d|r|or|ion|ing|able|ed)([a-z]{{3,}})"
)
_CHINESE = "|".join(word for word in SURE | DOUBTFUL if not word.isascii())
_WORD = re.compile(rf"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|{_CHINESE}|(?:(?!{_CHINESE})[^\x00-\x7f]){{1,2}}")
_PHRASES = {
    "logout": re.compile(r"(?:log|sign) ?(?:out|off)\b"),
    "markread": re.compile(r"\bmark ?(?:all ?)?(?:as ?)?(?:un)?read\b"),
    "changestatus": re.compile(r"\bchange ?status\b"),
    "addtocart": re.compile(r"\badd ?to ?(?:cart|basket|wishlist)\b"),
}


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """In lower case and without numbers: news_del, delNews and newsdel each give news and del."""
    spaced = " ".join(_WORD.findall(name)).lower()
    for word, phrase in _PHRASES.items():
        spaced = phrase.sub(word, spaced)
    parts = (glued.groups() if (glued := _GLUED.fullmatch(word)) else (word,) for word in spaced.split())
    return tuple(word for group in parts for word in group if word)
