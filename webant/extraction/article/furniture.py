"""How the parts of a page that surround an article give themselves away: by tag, by name and by wording."""

import re
from enum import Enum
from functools import lru_cache

from webant.extraction.article.outline import Box, Line


class Role(Enum):
    PLAIN = "plain"
    BODY = "named as the article's text"
    CAPTION = "its pictures belong to the article, and its words do not"
    BYLINE = "says who and when"
    FURNITURE = "around the article"
    COMMENTS = "readers' words"


_BY_TAG = {
    **dict.fromkeys(("nav", "aside", "footer", "menu", "label", "marquee"), Role.FURNITURE),
    **dict.fromkeys(("figcaption", "figure"), Role.CAPTION),
    "header": Role.BYLINE,
}
_LANDMARKS = frozenset(
    {"navigation", "complementary", "contentinfo", "banner", "dialog", "alertdialog", "menu", "search", "tooltip"}
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")
# A class that tells of an element's state or subject, such as has-sidebar or tag-cookies, does not name it.
_DESCRIBES = re.compile(r"(?:^| )(?:has|with|without|no|is|not|enable|category|format) |^(?:tag|topic|term) \w")
_BY_NAME = (
    (Role.COMMENTS, re.compile(r"comment(?!ar[yi])|disqus|pinglun|\b(?:repl(?:y|ies)|respond|cmt|liuyan)\b")),
    (
        Role.FURNITURE,
        re.compile(
            r"""sidebar|footer|related|recommend|breadcrumb|newsletter|subscri(?:be|ption)|advert|sponsor
            |social(?!\ embed)
            |\bshar(?:e|ing)|share\b|popular|trending|copyright|pagination|cookie|consent|xiangguan|tuijian|fenxiang
            |\bnav(?:bar|igation|i|header)?\b|\bpromo(?:s|tion)?\b|read\ ?(?:more|also|next)|also\ read|sign\ ?up
            |log\ ?in\b
            |\b(?:ads?|adv|adsbygoogle|dfp|menu|foot|side|aside|rail|tags?|toolbar|tools|pager|pages|paging|prev
            |previous|next
            |banner|modal|popup|overlay|tooltip|crumbs?|bio|cta|teaser|rating|likes?|follow|print|noprint|nocontent|skip
            |btn|button|toc|signature|disclaimer|editsection|headerlink|qrcode|ewm|sr\ only|screen\ reader
            |visually\ ?hidden
            |most\ (?:read|viewed)|more\ (?:stories|news|from|articles))\b|^hid(?:e|den)$|^d\ none$""",
            re.VERBOSE,
        ),
    ),
    (Role.CAPTION, re.compile(r"caption|\bcredits?\b|gallery|slideshow|carousel|cutline")),
    (Role.BYLINE, re.compile(r"byline|author|timestamp|\b(?:meta|metadata|date|time|published|updated|postinfo)\b")),
    (
        Role.BODY,
        re.compile(
            r"\b(?:article|entry|post|story|news|blog|detail|rich media) ?(?:body|content|text|con)\b"
            r"|\bbody ?(?:text|copy)\b|^(?:zoom|trs editor|zhengwen|artibody)$"
        ),
    ),
)
_NOTICE = re.compile(
    r"""[\W_]*(?:
        (?:上一?[篇条條页頁章]|下一?[篇条條页頁章]|[责責]任?[编編][辑輯]?|[编編][辑輯]|校[对對]|[审審]核|[来來]源|作者
        |[标標][签籤]|关键[词字]
          |原标题|分享[到至]?|[点點][击擊][数量率]?|[浏瀏][览覽](?:次数|量)?|字[号体]
          |(?:发布|发表|更新)?(?:时间|日期)(?=.{1,3}\d{4}.*(?:来源|作者|点击|浏览))
          |(?:发布|发表|更新)(?:时间|日期)|(?:免责|版权|特别)声明
          |(?:当前|您的|所在|您现在的|您当前的)位置)\s*(?:[:：|丨/】\]]|$)
        |打印本页|关闭(?:窗口|本页)|返回(?:顶部|首页|列表)|扫一扫|(?:长按|扫描).{0,6}二维码|本帖最后由|共\s*\d+\s*页
        |发表于\s*\d
        |(?:advertisement|advert|ad|sponsored|广告|loading|share|tweet|comments?|print|e-?mail)\W*$
        |(?:share|like)\ (?:this|on)\b.{0,20}$|(?:tags?|tagged|filed\ under|posted\ in|categor(?:y|ies)|topics)\s*:
        |(?:article|story)\ continues\b|continue\ reading\b|(?:photo|image)(?:\ credit|\ source)?s?\s*:
        |(?:sign\ up|subscribe)\ (?:for|to)\ .*newsletter|follow\ .{1,50}\ on\ (?:twitter|facebook|instagram)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_RIGHTS = re.compile(r"all rights reserved|版[权權]所有|ICP[备证]|^copyright\s*(?:©|\(c\)|\d{4})|^powered by", re.I)
_POINTER = re.compile(
    r"""[\W_]*(?:(?:read|see|watch)(?:\ (?:more|also|next))?|also(?:\ (?:read|see))?|related(?:\ \w+)?|more|next
    |previous
        |recommended|don.t\ miss)\s*[:|>»]""",
    re.VERBOSE | re.IGNORECASE,
)
_SEQUEL = re.compile(
    r"""[\W_]*(?:(?:相[关關]|推[荐薦]|延伸|[扩拓]展|[热熱][门門]|往期|更多)(?:[阅閱][读讀]|文章|新[闻聞]|推[荐薦]|资讯
    |内容|链接|报道|回顾)
        |猜你喜欢|(?:网友|最新|发表|全部)[评評][论論]|関連記事
        |related(?:\ (?:articles?|posts?|stories|news|content|coverage))?
        |you\ (?:may|might)\ also\ \w+|leave\ a\ (?:reply|comment)|\d+\ (?:comments|responses)
        |about\ the\ author)[\W_]*$""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NOTICE = 240


def role_of(box: Box) -> Role:
    attributes = box.attributes
    if box.tag in _BY_TAG:
        return _BY_TAG[box.tag]
    if not attributes:
        return Role.PLAIN
    if attributes.get("role") in _LANDMARKS or attributes.get("aria-hidden") == "true":
        return Role.FURNITURE
    if attributes.get("itemprop") == "articleBody":
        return Role.BODY
    return _role_of_names(box.names)


@lru_cache(maxsize=8192)
def _role_of_names(names: str) -> Role:
    spelt = (_WORD_START.sub(" ", name).strip().lower() for name in names.split() if len(name) < 80)
    phrases = [phrase for phrase in spelt if not _DESCRIBES.search(phrase)]
    return next((role for role, pattern in _BY_NAME if any(map(pattern.search, phrases))), Role.PLAIN)


def is_notice(line: Line) -> bool:
    """Whether the site says this, not the author: a credit, a button's label, a pointer to another page."""
    if line.size > _LONGEST_NOTICE:
        return False
    return bool(_NOTICE.match(line.text) or _RIGHTS.search(line.text) or (line.linked and _POINTER.match(line.text)))


def is_sequel(line: Line) -> bool:
    """Whether this heads what follows an article, such as related reading."""
    return line.size < 40 and bool(_SEQUEL.match(line.text))
