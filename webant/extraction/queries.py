"""XPath and JMESPath, run by parsel on trees and values that webant has read."""

from functools import cache
from typing import Any

from lxml import etree

from webant.errors import Unreadable, quoted
from webant.extraction.nodes import XmlNode
from webant.language.faults import Invalid
from webant.language.patterns import compile_regex
from webant.reasons import Reason
from webant.values.codec import Value

_REGEX_SPACE = "urn:webant:regular-expressions"
_UNKNOWN_PREFIX = etree.ErrorTypes.XPATH_UNDEF_PREFIX_ERROR


@cache
def _selector(kind: str) -> Any:
    """parsel is imported on first use, so that a rule with only CSS starts without it."""
    from parsel import Selector

    class Wrapper(Selector):
        __slots__ = ()
        selectorlist_cls = list  # type: ignore[assignment]
        type = kind
        # lxml's own re:test has no time limit.
        namespaces = {"re": _REGEX_SPACE}  # noqa: RUF012
        # So that an attribute's value can be told from a text node.
        _lxml_smart_strings = True

        def __init__(
            self, root: Any = None, text: Any = None, _expr: Any = None, namespaces: Any = None, type: Any = None
        ) -> None:
            """One is made for each query and each result, and parsel's checks would take longer than the query."""
            self.root = root if text is None else text

    return Wrapper


def xpath_results(path: str, context: XmlNode, prefixes: dict[str, str] | None) -> Any:
    """Selectors of nodes and texts, or of one number or boolean. A prefix that is not declared finds nothing."""
    try:
        return _selector("xml")(context).xpath(path, prefixes)
    except Unreadable:
        raise
    # lxml asserts when has-class() is asked of a text or an attribute.
    except (ValueError, AssertionError) as wrapper:
        error = wrapper.__context__ if isinstance(wrapper.__context__, etree.XPathError) else wrapper
        if isinstance(error, etree.XPathError) and error.error_log.filter_types([_UNKNOWN_PREFIX]):
            return []
        raise Unreadable(Reason("extraction.xpath_failed", path=quoted(path), error=error)) from error


def json_result(path: str, value: Value) -> Value:
    """The result is asked for inside a list, since parsel gives [1] as it gives 1, and [] as it gives null."""
    if value is None or isinstance(value, str):
        # parsel would parse a text again, and JMESPath makes no list of null.
        value, path = [value], f"[0] | ({path})"
    return _selector("json")(value).jmespath(f"[({path})]")[0].root


def _regex_test(_: Any, value: Any = "", pattern: Any = "", flags: Any = "") -> bool:
    first = (value[0] if value else "") if isinstance(value, list) else value
    text = "".join(first.itertext()) if isinstance(first, XmlNode) else str(first)
    try:
        return compile_regex(("(?i)" if "i" in str(flags) else "") + str(pattern)).occurs_in(text)
    except Invalid as error:
        raise Unreadable(Reason("extraction.bad_xpath_regex", pattern=quoted(pattern), error=error)) from error


etree.FunctionNamespace(_REGEX_SPACE)["test"] = _regex_test
