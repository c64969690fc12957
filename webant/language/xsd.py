"""An XML Schema of the grammar, which lets editors complete and check a rule as it is typed."""

from xml.sax.saxutils import escape

from webant.language.grammar import GRAMMAR, Shape


def schema() -> str:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">',
        '  <xs:element name="rule" type="rule"/>',
    ]
    for tag, shape in GRAMMAR.items():
        lines += _complex_type(tag, shape)
    return "\n".join([*lines, "</xs:schema>", ""])


def _complex_type(tag: str, shape: Shape) -> list[str]:
    lines = [
        f'  <xs:complexType name="{tag}" mixed="true">' if shape.text else f'  <xs:complexType name="{tag}">',
        f"    <xs:annotation><xs:documentation>{escape(shape.summary)}</xs:documentation></xs:annotation>",
    ]
    if shape.children:
        lines.append('    <xs:choice minOccurs="0" maxOccurs="unbounded">')
        lines += [f'      <xs:element name="{child}" type="{child}"/>' for child in shape.children]
        lines.append("    </xs:choice>")
    for name, kind in shape.attributes.items():
        head = f'    <xs:attribute name="{name}"' + ' use="required"' * (name in shape.required)
        if kind.choices:
            lines += [f"{head}>", '      <xs:simpleType><xs:restriction base="xs:token">']
            lines += [f'        <xs:enumeration value="{choice}"/>' for choice in kind.choices]
            lines += ["      </xs:restriction></xs:simpleType>", "    </xs:attribute>"]
        else:
            lines.append(f'{head} type="xs:string"/>')
    return [*lines, "  </xs:complexType>"]
