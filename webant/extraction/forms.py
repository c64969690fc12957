"""What a browser sends for a form."""

from selectolax.lexbor import LexborNode

from webant.extraction.nodes import lineage

_CONTROLS = "input[name], select[name], textarea[name], button"
_SUBMIT = "input[type=submit i], input[type=image i], button:not([type=button i], [type=reset i])"
_UNSENT = ("submit", "image", "reset", "button", "file")


def form_of(match: LexborNode) -> LexborNode | None:
    """The form that is, surrounds or is held by `match`."""
    return next((node for node in lineage(match) if node.tag == "form"), None) or match.css_first("form")


def read_form(match: LexborNode, overridden: set[str]) -> tuple[str, str, list[tuple[str, str]]] | None:
    """The action, method and values of the form that is, holds or surrounds `match`.

    The button pressed is `match` if that is one, else the first, unless the rule sets a button or a postback itself.
    """
    form = form_of(match)
    if form is None:
        return None
    # The parser leaves a form that was opened between table rows empty, with its controls after it.
    holder = form if form.first_child or form.parent is None else form.parent
    buttons = holder.css(_SUBMIT)
    pressed = next((button for button in buttons if button.mem_id == match.mem_id), None)
    if pressed is None and not overridden & {"__EVENTTARGET", *(button.attrs.sget("name") for button in buttons)}:
        pressed = next(iter(buttons), None)
    controls = holder.css(_CONTROLS)
    if form.id:
        controls += (node for node in form.parser.css("[form][name]") if node.attrs.get("form") == form.id)
    values: list[tuple[str, str]] = []
    disabled = {node.mem_id for node in holder.css("[disabled], fieldset[disabled] *")}
    for control in {node.mem_id: node for node in controls}.values():
        if (name := control.attrs.sget("name")) and control.mem_id not in disabled:
            is_pressed = pressed is not None and control.mem_id == pressed.mem_id
            if is_pressed and control.attrs.sget("type").lower() == "image":
                values += [(f"{name}.x", "0"), (f"{name}.y", "0")]
            else:
                values += ((name, value) for value in _values_of(control, is_pressed))
    own = pressed.attributes if pressed else {}
    method = own.get("formmethod") or form.attrs.sget("method")
    return own.get("formaction") or form.attrs.sget("action"), "POST" if method.lower() == "post" else "GET", values


def _values_of(control: LexborNode, is_pressed: bool) -> list[str]:
    attributes = control.attributes
    if control.tag == "textarea":
        return [control.text().replace("\n", "\r\n")]
    if control.tag == "select":
        options = [option for option in control.css("option") if "disabled" not in option.attributes]
        chosen = [option for option in options if "selected" in option.attributes]
        if "multiple" not in attributes:
            chosen = chosen[-1:] or options[:1]
        return [
            one.attrs.sget("value") if "value" in one.attributes else " ".join(one.text().split()) for one in chosen
        ]
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return [attributes.get("value", "on") or ""] * ("checked" in attributes)
    return [attributes.get("value") or ""] * (is_pressed or not (control.tag == "button" or kind in _UNSENT))
