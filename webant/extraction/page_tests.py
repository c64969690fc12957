"""The tests that a rule puts to a whole document: `ok` and `expired`."""

from contextlib import suppress

from selectolax.lexbor import LexborNode

from webant.errors import quoted
from webant.extraction.css import css_nodes
from webant.extraction.documents import Document
from webant.extraction.nodes import XmlNode
from webant.extraction.queries import json_result
from webant.language.css import compile_css
from webant.language.faults import Invalid
from webant.language.paths import check_json_path
from webant.reasons import Reason
from webant.values.codec import is_empty


def passes(test: str, document: Document) -> bool:
    """CSS on markup, and JMESPath on JSON."""
    root = document.root
    with suppress(Invalid, ValueError, TypeError):
        if isinstance(root, LexborNode | XmlNode):
            return bool(css_nodes(compile_css(test), root, document.trees))
        check_json_path(test)
        found = json_result(test, root)
        return found is not False and not is_empty(found)
    return False


def failed_ok(test: str) -> Reason:
    return Reason("extraction.not_ok", test=quoted(test))
