"""A match as safe HTML or as Markdown."""

import html
import re

from selectolax.lexbor import LexborNode

from webant.errors import Unreadable
from webant.extraction.documents import Document
from webant.extraction.links import link_of
from webant.extraction.nodes import Match, Text, XmlNode, parse_html, source_of
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import text_of

# Elements that mean nothing without their own tags, so that their content alone would not do.
_KEPT_WHOLE = frozenset({"table", "ul", "ol", "dl", "img", "pre", "a"})
_PICTURE = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\s]+")
_ADDRESS = re.compile(r'(?<= src=")[^"]*|(?<= href=")[^"]*')


def safe_html(match: Match, document: Document) -> str:
    """The match's content without anything that runs, and with absolute URLs."""
    import nh3

    if isinstance(match, LexborNode):
        if match.is_document_node and match.parser.body:
            match = match.parser.body
        markup = source_of(match)
        if match.tag in ("tr", "tbody", "thead"):
            markup = f"<table>{markup}</table>"
        elif match.tag not in _KEPT_WHOLE:
            markup = match.inner_html or ""
    elif isinstance(match, XmlNode):
        # A feed holds its HTML as text, unless it has child elements.
        markup = html.escape(match.text or "") if len(match) else match.text or ""
        markup += "".join(source_of(child) + html.escape(child.tail or "") for child in match)
    elif isinstance(match, Text):
        paragraphs = (html.escape(one.strip(), quote=False) for one in re.split(r"\n\s*\n", match))
        markup = "".join(f"<p>{one}</p>".replace("\n", "<br>") for one in paragraphs if one)
    else:
        markup = text_of(match)
    if "<img" in markup.lower():
        body = parse_html(f"<body>{markup}").parser.body
        assert body is not None
        for image in body.css("img"):
            if address := link_of(image):
                image.attrs["src"] = address
        markup = body.inner_html or ""

    def absolute(_: str, name: str, value: str) -> str | None:
        if name not in ("href", "src", "cite"):
            return value
        if value.lstrip().lower().startswith("data:"):
            return value if name == "src" and _PICTURE.fullmatch(value) else None
        if name == "src" and not value.strip():
            return None
        # A row has no address that its links could count from.
        return value if document.base.startswith(urls.SOURCE) else document.resolve(value)

    unseen = {"script", "style", "noscript", "iframe", "title", "template"}
    return nh3.clean(
        markup,
        attribute_filter=absolute,
        link_rel=None,
        url_schemes=nh3.ALLOWED_URL_SCHEMES | {"data"},
        clean_content_tags=unseen,
    ).strip()


def _paired(address: re.Match[str]) -> str:
    """A stray parenthesis would end a Markdown link too early or too late."""
    is_paired = not re.search("[()]", re.sub(r"\([^()]*\)", "", address[0]))
    return address[0] if is_paired else address[0].replace("(", "%28").replace(")", "%29")


def markdown(match: Match, document: Document) -> str:
    from webant.extraction.markdown import markdown_of

    try:
        return markdown_of(_ADDRESS.sub(_paired, safe_html(match, document)))
    except RecursionError:
        raise Unreadable(Reason("extraction.too_deep_for_markdown")) from None
