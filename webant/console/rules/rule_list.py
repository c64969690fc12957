"""The list of rules, and making, copying, downloading and deleting one."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from webant.console.messages import said
from webant.console.pages import Here, as_attachment, go, page
from webant.console.rules.lookup import Named, fit_name, is_editable, own_file, whole
from webant.console.words import _
from webant.errors import Mistake
from webant.language.markup import LARGEST_RULE
from webant.scheduling.rule_check import verdict_on_file
from webant.sharing.names import NameTaken, name_in, renamed
from webant.sharing.own_rules import discard, save_bundle
from webant.sharing.packs import pack
from webant.sharing.rule_list import Listed, list_rules
from webant.sharing.trees import Bundle

router = APIRouter(prefix="/rules")

_SKELETON = """<rule version="1" name="NAME">
  <param name="site" default="https://example.org/"/>

  <start url="{{ site }}" page="list"/>

  <page name="list">
    <follow css="a.next" page="list"/>
    <record name="item" css="article">
      <field name="title" css="h2" required="true"/>
      <field name="link" css="a" attr="href"/>
    </record>
  </page>

  <publish record="item" file="items.csv"/>
</rule>
"""


@router.get("")
def rules(request: Request) -> Response:
    rows = [(one, verdict_on_file(one)) for one in list_rules()]
    own = [row for row in rows if is_editable(row[0])]
    return page(request, "rules/list.html", own=own, given=[row for row in rows if not is_editable(row[0])])


@router.get("/.new")
def ask_name(request: Request) -> Response:
    return page(request, "rules/name.html", original=None, name="", reason=None)


@router.post("/.new")
def make(request: Request, name: Annotated[str, Form()] = "") -> Response:
    return _saved_as(request, name, None)


@router.get("/{name}/copy")
def ask_name_of_copy(request: Request, listed: Named) -> Response:
    return page(request, "rules/name.html", original=listed.name, name=f"{listed.name}-copy", reason=None)


@router.post("/{name}/copy")
def copy(request: Request, listed: Named, called: Annotated[str, Form()] = "") -> Response:
    return _saved_as(request, called, listed)


def _saved_as(request: Request, typed: str, original: Listed | None) -> Response:
    try:
        name = fit_name(typed)
        bundle = original.bundle() if original else Bundle(_SKELETON.encode(), {})
        source = whole(bundle.source)
        save_bundle(replace(bundle, source=renamed(source, name) if name_in(source) else source), name)
    except Mistake as mistake:
        reason = _("That name is taken. Choose another.") if isinstance(mistake, NameTaken) else said(mistake)
        return page(request, "rules/name.html", 400, original=original and original.name, name=typed, reason=reason)
    return go(request, "rules", name)


@router.get("/{name}/xml")
def download(listed: Named) -> Response:
    source = listed.source if len(listed.source) <= LARGEST_RULE else listed.file.read_bytes()
    return Response(source, headers=as_attachment(f"{listed.name}.xml"))


@router.get("/{name}/pack")
def download_pack(listed: Named) -> Response:
    if verdict_on_file(listed).faults:
        raise Mistake(_("A rule with faults cannot be packed. Mend it, or download its XML."))
    try:
        name = fit_name(listed.name)
    except Mistake:
        raise Mistake(_("A pack's name has no spaces or signs. Make a copy with such a name, and pack that.")) from None
    return Response(pack(name, listed.bundle()), headers=as_attachment(f"{listed.name}.zip"))


@router.post("/{name}/delete")
def delete(request: Request, here: Here, listed: Named) -> Response:
    own_file(listed)
    kept = discard(listed, here.private() / "deleted").relative_to(here.root)
    notice = _("%(name)s is deleted. To bring it back, take its files from %(folder)s.")
    return go(request, "rules", notice=notice % {"name": listed.name, "folder": kept})
