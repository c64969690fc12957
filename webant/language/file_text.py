"""The template of a published file: laid out as it was meant, with includes, and with values escaped by their place."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from jinja2 import TemplateSyntaxError, nodes

from webant.errors import Unreadable, suggestion
from webant.language.faults import Invalid
from webant.language.file_quotes import quoted_pieces
from webant.language.places import PLACES, VALUE
from webant.language.sandbox import Rendering, environment
from webant.language.templates import FAILURES, Rewriter, apply, compile_tree, explained, reason_of, render
from webant.reasons import Reason
from webant.values.codec import Names

LONGEST = 100_000
MOST_VALUES = 1000
_TAG = r"\{%(?![-+]?\s*include\b)(?:(?!%\}).)*+%\}|\{#(?:(?!#\}).)*+#\}"
_LINE_OF_TAGS = re.compile(
    rf"(?s:\{{%[-+]?\s*raw\b.*?(?:endraw|\Z))|^[ \t]*+(?!\{{%[-+]?\s*raw\b)((?:{_TAG})++)[ \t]*+\n", re.MULTILINE
)
_AS_TEXT = {"html": "markup", "markdown body": "markdown"}
_ESCAPE_MARKUP = {"markup", "attribute", "bare attribute", *_AS_TEXT}


class Misplaced(Invalid):
    """A fault at a line of a template's text, counted from 0. `shared` names the included template that has it."""

    def __init__(self, message: Reason, shared: str | None, line: int) -> None:
        super().__init__(message, line)
        self.shared = shared


def laid_out(text: str) -> tuple[str, int]:
    """Without the indentation and the blank outer lines that the XML gave it, and how many lines went first."""
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if not filled or len(lines) == 1:
        return text, 0
    first, last = filled[0], filled[-1]
    if first:
        body = textwrap.dedent("\n".join(lines[first : last + 1]))
    else:
        # The first line stands right after the tag, so the others and the closing tag show the margin.
        closing = [f"{lines[-1]}."] if last < len(lines) - 1 else []
        rest = textwrap.dedent("\n".join(lines[1 : last + 1] + closing)).split("\n")
        body = "\n".join([lines[0], *rest[:last]])
    return body.lstrip(" ") + "\n" * (last < len(lines) - 1), first


def _without_line(found: re.Match[str]) -> str:
    """A line of nothing but tags leaves no line. Its break moves into the last tag, which keeps the lines' numbers."""
    return re.sub(r"[-+]?[%#]\}\Z", r"\n\g<0>", found[1]) if found[1] else found[0]


class FileText:
    """Raises Misplaced. `file_type` is a key of PLACES, and `shared` has the texts that may be included."""

    def __init__(self, text: str, file_type: str, shared: Mapping[str, str]) -> None:
        self._type = file_type
        rewriter = _FileRewriter(file_type, shared)
        try:
            with explained():
                self._compiled, self.names = compile_tree(nodes.Template(rewriter.read(text, None)))
        except Invalid as error:
            raise Misplaced(Reason.of(error), *rewriter.at) from None
        self._literal = rewriter.before
        self.included = frozenset(rewriter.included)
        self.uses = rewriter.uses
        """Where each name first stands: the shared template, if any, and the line."""
        self.record_members = rewriter.record_members
        """The same for the x of `record.x` in a loop over `records`."""

    def pieces(self, names: Names, rendering: Rendering) -> Iterator[str]:
        """Raises Unreadable."""
        room = rendering.longest
        try:
            for piece in quoted_pieces(render(self._compiled, self.names, names, rendering), self._type, self._literal):
                room -= len(piece)
                if room < 0:
                    raise Unreadable(Reason("publish.file_too_long", longest=rendering.longest))
                yield piece
        except FAILURES as error:
            raise Unreadable(Reason("publish.template_failed", error=reason_of(error))) from error


class _FileRewriter(Rewriter):
    def __init__(self, file_type: str, shared: Mapping[str, str]) -> None:
        super().__init__("text")
        self._place, self._shared = PLACES[file_type], shared
        self._open: list[str | None] = []
        self._first_line = self._size = self._values = 0
        self._records: list[str] = []
        self.at: tuple[str | None, int] = (None, 0)
        self.included: set[str] = set()
        self.uses: dict[str, tuple[str | None, int]] = {}
        self.record_members: dict[str, tuple[str | None, int]] = {}

    def read(self, text: str, name: str | None) -> list[nodes.Node]:
        self._size += len(text) + 20
        if self._size > LONGEST:
            raise Invalid(Reason("publish.template_too_long", longest=LONGEST))
        outer = self._first_line
        source, self._first_line = laid_out(text)
        self._open.append(name)
        self.at = (name, self._first_line)
        try:
            tree = environment().parse(_LINE_OF_TAGS.sub(_without_line, source.removesuffix("\n") if name else source))
        except TemplateSyntaxError as error:
            self.at = (name, self._first_line + error.lineno - 1)
            raise
        body = self._all(tree.body)
        self._open.pop()
        self._first_line = outer
        return body

    def _all(self, body: list[nodes.Node]) -> list[nodes.Node]:
        holder = nodes.Template(body)
        self.generic_visit(holder)
        return holder.body

    def visit(self, node: nodes.Node, *_: object, **__: object) -> nodes.Node:
        if node.lineno:
            self.at = (self._open[-1], self._first_line + node.lineno - 1)
        match node:
            case nodes.Name(name=name, ctx="load"):
                self.uses.setdefault(name, self.at)
            case nodes.Getattr(node=nodes.Name(name=name), attr=member) if name in self._records:
                self.record_members.setdefault(member, self.at)
        visited: nodes.Node = super().visit(node)
        return visited

    def visit_For(self, node: nodes.For) -> nodes.Node:
        source, outer = node.iter, self._records
        while isinstance(source, nodes.Filter | nodes.Getitem) and source.node:
            keeps = isinstance(source.arg, nodes.Slice) if isinstance(source, nodes.Getitem) else source.name != "map"
            if not keeps or getattr(source, "name", "") in ("first", "last"):
                break
            source = source.node
        if isinstance(node.target, nodes.Name):
            is_record = isinstance(source, nodes.Name) and source.name == "records"
            self._records = [name for name in outer if name != node.target.name] + [node.target.name] * is_record
        visited = self.generic_visit(node)
        self._records = outer
        return visited

    def visit_Include(self, node: nodes.Include) -> list[nodes.Node]:
        name = node.template.value if isinstance(node.template, nodes.Const) else None
        if not isinstance(name, str):
            raise Invalid(Reason("publish.bad_include"))
        if name not in self._shared:
            remedy = suggestion(name, self._shared, Reason("publish.add_template", name=name))
            raise Invalid(Reason("publish.unknown_template", name=name, remedy=remedy))
        if name in self._open:
            raise Invalid(Reason("publish.includes_itself", name=name))
        self.included.add(name)
        return self.read(self._shared[name], name)

    def visit_If(self, node: nodes.If) -> nodes.Node:
        """Every branch begins at the same place, and what follows goes on from the first."""
        start, ends = self.before, []
        for branch in (node, *node.elif_):
            self.before = start
            branch.test, branch.body = self.visit(branch.test), self._all(branch.body)
            ends.append(self.before)
        self.before = start
        node.else_ = self._all(node.else_)
        self.before = ends[0]
        return node

    def written(self, piece: nodes.Expr) -> nodes.Expr:
        self._values += 1
        if self._values > MOST_VALUES:
            raise Invalid(Reason("publish.too_many_values", most=MOST_VALUES))
        if _is_punctuation(piece):
            return apply("@put", self.visit(piece), nodes.Const(("text",)))
        place = self._place(self.before)
        self.before += VALUE
        if isinstance(piece, nodes.Filter) and (inner := piece.node):
            if piece.name == "safe":
                place = ("text",)
            elif piece.name == "tojson" and place[0].endswith((" value", " scalar")) and place[0] != "sql value":
                piece = inner
            elif piece.name == "escape" and _ESCAPE_MARKUP.intersection(place):
                piece, place = inner, tuple(_AS_TEXT.get(name, name) for name in place)
            elif piece.name == "urlencode":
                place = tuple(name for name in place if not name.startswith("url "))
        return apply("@put", self.visit(piece), nodes.Const(place))


def _is_punctuation(piece: nodes.Node | None) -> bool:
    """Such as {{ "," if not loop.last }}, which is the file's own syntax and no value."""
    if isinstance(piece, nodes.CondExpr):
        return _is_punctuation(piece.expr1) and (piece.expr2 is None or _is_punctuation(piece.expr2))
    return isinstance(piece, nodes.Const) and isinstance(piece.value, str) and not re.search(r"\w", piece.value)
