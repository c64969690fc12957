"""Checks elements against the grammar, and mends what it reports so that one slip makes one fault."""

from webant.errors import nearest, quoted, suggestion
from webant.language.faults import Fault, Invalid
from webant.language.grammar import GRAMMAR, Shape
from webant.language.markup import Element, line_in_file
from webant.reasons import Reason


def check_structure(element: Element, faults: list[Fault]) -> None:
    """Afterwards the tree holds only known elements, and attributes whose values are valid."""
    shape = GRAMMAR[element.tag]
    _check_attributes(element, shape, faults)
    if shape.text:
        try:
            shape.text.check(element.text)
        except Invalid as error:
            line = line_in_file(element.text_lines, error.line, element.line)
            faults.append(Fault(line, Reason("rule.bad_text", tag=element.tag, error=error)))
            element.lost.append(element.text)
            element.text = ""
    elif element.text.strip():
        message = Reason("rule.stray_text", tag=element.tag, text=quoted(element.text))
        blank = element.text[: -len(element.text.lstrip())].count("\n")
        faults.append(Fault(line_in_file(element.text_lines, blank, element.line), message))
    kept: list[Element] = []
    first: dict[str, Element] = {}
    for child in element.children:
        if not _placed(child, element, faults):
            element.lost.append(repr(child))
        elif GRAMMAR[child.tag].single and first.setdefault(child.tag, child) is not child:
            message = Reason("rule.repeated_element", tag=element.tag, child=child.tag, line=first[child.tag].line)
            faults.append(Fault(child.line, message))
        else:
            check_structure(child, faults)
            kept.append(child)
    element.children = kept


def _placed(child: Element, parent: Element, faults: list[Fault]) -> bool:
    allowed = GRAMMAR[parent.tag].children
    if child.tag in allowed:
        return True
    if parent.tag in ("body", "template"):
        faults.append(Fault(child.line, Reason("rule.text_only", tag=parent.tag)))
    elif child.tag in GRAMMAR:
        homes = [f"<{tag}>" for tag, shape in GRAMMAR.items() if child.tag in shape.children]
        remedy = Reason("rule.put_inside", homes=homes) if homes else Reason("common.remove_it")
        faults.append(
            Fault(child.line, Reason("rule.misplaced_element", tag=child.tag, parent=parent.tag, remedy=remedy))
        )
    else:
        faults.append(
            Fault(child.line, Reason("rule.unknown_element", tag=child.tag, remedy=suggestion(child.tag, allowed)))
        )
        if meant := nearest(child.tag, allowed):
            child.tag = meant
            return True
    return False


def _check_attributes(element: Element, shape: Shape, faults: list[Fault]) -> None:
    def fault(message: Reason) -> None:
        faults.append(Fault(element.line, message))

    known = shape.attributes
    given = {name: value for name, value in element.attributes.items() if not name.startswith(("xmlns", "xsi:"))}
    valid: dict[str, str] = {}
    for name, value in list(given.items()):
        if name not in known:
            unused = [option for option in known if option not in given]
            fault(Reason("rule.unknown_attribute", tag=element.tag, name=name, remedy=suggestion(name, unused)))
            element.lost.append(value)
            if (meant := nearest(name, unused)) is None:
                continue
            name, given[meant] = meant, value
        kind = known[name]
        value = value if kind.verbatim else value.strip()
        value = next((choice for choice in kind.choices if choice.lower() == value.lower()), value)
        try:
            if not value and (not kind.verbatim or name in ("regex", "match", "text")):
                raise Invalid(Reason("rule.empty_value"))
            kind.check(value)
            valid[name] = value
        except Invalid as error:
            fault(Reason("rule.bad_value", name=name, value=quoted(value), error=error))
            element.lost.append(value)
    for name in shape.required.keys() - given.keys():
        fault(Reason("rule.missing_attribute", tag=element.tag, name=name, value=(known[name].choices or ("...",))[0]))
        element.lost.append("")
    if shape.one_needed and not given.keys() & set(shape.one_needed):
        fault(Reason("rule.does_nothing", tag=element.tag, options=list(shape.one_needed)))
        element.lost.append("")
    for group in shape.exclusive:
        if len(clash := [name for name in group if name in given and name in known]) > 1:
            chain = Reason("rule.chain_with_from") if "css" in group else ""
            fault(Reason("rule.exclusive_attributes", tag=element.tag, clash=clash, chain=chain))
    element.attributes = valid
