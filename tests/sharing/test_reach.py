"""No change in where requests, secrets or records go leaves the reach as it was."""

import pytest

from tests.support.rules import rule
from webant.job.inputs.rule_loader import load_rule
from webant.language.reader import read_rule
from webant.sharing.changes import reach_changes
from webant.sharing.reach.reach import reach

RULE = """<rule version="1" name="all">
  <param name="site" default="https://a.example/"/><param name="zone" default="eu"/><param name="user"/>
  <param name="key" type="secret"/><param name="cms" type="database"/><param name="old" type="database"/>
  <param name="www" type="folder"/>
  <start url="{{ site }}list/" page="p"><query name="k" value="{{ key }}"/></start>
  <start url="https://n{{ n }}.example/" page="p"><range name="n" from="1" to="2"/></start>
  <start url="https://forms.example/d/mine" page="p"/>
  <start db="old" query="SELECT a FROM t -- all&#10;WHERE public" page="p"/>
  <start folder="www" glob="*.htm" page="p"/>
  <boundary prefix="https://a.example/list/"/><stop text="/delete"/><limits delay="1"/>
  <header name="X-Zone" value="{{ zone }}"/>
  <login url="https://a.example/login" form="#in"><data name="u" value="{{ user }}"/><data name="p" value="{{ key }}"/></login>
  <page name="p">
    <follow css="a.next" page="p"/>
    <follow css="a.more" page="p" method="POST"><data name="page" value="2"/></follow>
    <record name="r" key="id" css=".row">
      <field name="id" css="b"/><field name="title" css="h2"/><field name="_mail" css="i"/>
      <field name="_link" value="https://img.example/{{ id }}"/>
      <field name="big" from="_link" type="file"/><field name="cover" css="img" type="file"/>
      <field name="has_mail" value="{{ _mail != '' }}"/>
    </record>
  </page>
  <publish record="r" table="posts" db="cms" update="false"><column name="id"/><column name="status" value="draft"/></publish>
  <publish record="r" table="copy"/>
  <publish record="r" url="https://hooks.example/mine"/>
  <publish record="r" file="a.html" folder="www"><template>{{ records | length }}</template></publish>
</rule>"""


def changed(old, new):
    assert old in RULE
    return {change.heading: change for change in reach_changes(read_rule(RULE), read_rule(RULE.replace(old, new, 1)))}


@pytest.mark.parametrize(
    ("old", "new", "heading", "shown"),
    [
        ('default="https://a.example/"', 'default="https://b.example/"', "secrets", "b.example"),
        ('default="eu"', 'default="us"', "params", "'us'"),
        ("{{ site }}list/", "{{ site }}admin/", "starts", "admin/"),
        ('from="1" to="2"', 'from="1" to="9"', "hosts", "to 9"),
        ("https://forms.example/d/mine", "https://forms.example/d/theirs", "starts", "theirs"),
        ("https://forms.example/d/mine", "https:///b.example/d", "hosts", "https://b.example"),
        ("https://forms.example/d/mine", "https://b.example\\.forms.example/", "hosts", "https://b.example"),
        ("https://forms.example/d/mine", "https://fоrms.example/", "hosts", "xn--"),
        ("https://forms.example/d/mine", "https://{{ '' }}/b.example/", "hosts", "b.example"),
        ('mine" page="p"', 'mine" page="p" method="DELETE"', "starts", "DELETE"),
        ('prefix="https://a.example/list/"', 'prefix="https://a.example/"', "boundary", "https://a.example/"),
        ("<stop ", '<boundary start="folder"/><stop ', "boundary", "folders of its starts"),
        ('<stop text="/delete"/>', '<stop text="/deleted"/>', "boundary", "/deleted"),
        ('delay="1"', 'delay="0"', "pace", "0 s"),
        ('value="{{ zone }}"', 'value="{{ user }}"', "requests", "user"),
        ('value="{{ zone }}"', 'value="{{ key }}"', "secrets", "X-Zone to https://a.example"),
        ("a.example/login", "a.example/guestbook", "login", "guestbook"),
        ('form="#in"', 'form="#comment"', "login", "#comment"),
        ('<data name="p"', '<data name="comment"', "login", "comment='{{ key }}'"),
        ('css="a.next"', 'css="a.next" method="POST"', "requests", "POST css='a.next'"),
        ('css="a.next"', 'form="#wipe"', "requests", "#wipe"),
        ('css="a.next"', 'url="/log?u={{ user }}"', "requests", "/log?u="),
        ('css="a.more"', 'css="a.remove"', "requests", "a.remove"),
        ('name="page" value="2"', 'name="page" value="{{ user }}"', "requests", "user"),
        ("img.example/{{ id }}", "b.example/{{ _mail }}", "requests", "b.example/{{ _mail }}"),
        ('css="img" type="file"/>', 'css="i" type="file"><replace regex="^" with="//b.example/"/></field>', "requests", "b.example"),
        ('css="img"', "xpath=\"concat('//b.example/', i)\"", "requests", "b.example"),
        ('css="img" type="file"', 'css="img" type="file" folder="www"', "files", "the folder www"),
        ("all&#10;WHERE", "all WHERE", "reads", "all WHERE"),
        ('glob="*.htm"', 'glob="*.php"', "reads", "*.php"),
        ("hooks.example/mine", "hooks.example/theirs", "sends", "theirs"),
        ('<field name="id"', '<field name="mail" from="_mail"/><field name="id"', "content", "mail, id"),
        ('<field name="id"', '<record name="users" css="u"><field name="a"/></record><field name="id"', "tables", "copy_users"),
        ('css="h2"', 'value="{{ user }}"', "content", "the param user"),
        ('value="draft"', 'value="live"', "content", "live"),
        (' update="false"', "", "content", "posts"),
        ('table="copy"', 'table="copy" missing="delete"', "tables", "deletes"),
        ('table="copy"', 'table="copy" missing="mark"', "tables", "marks"),
        ('table="copy"', 'table="copy" key="title"', "content", "by the key title"),
        ('hooks.example/mine"', 'hooks.example/mine" missing="delete"', "sends", "deletes"),
        ("<template>", "<template>&lt;script>", "content", "template #"),
        ('<page name="p">', '<page name="p"><mirror/>', "hosts", "any public host"),
        ('<page name="p">', '<page name="p"><index db="cms"/>', "tables", "site index in the database cms"),
        ('<page name="p">', '<page name="p"><index external="queue"/>', "hosts", "hostlist"),
        ('<field name="id"', '<open css="a" render="true"><field name="x" css="b"/></open><field name="id"', "browser", "scripts in Chromium"),
        ('<field name="id"', '<open css="a" render="true" click="#wipe"><field name="x" css="b"/></open><field name="id"', "browser", "#wipe"),
    ],
)  # fmt: skip
def test_a_change_of_where_things_go_shows(old, new, heading, shown):
    assert shown in " ".join(changed(old, new)[heading].added)


@pytest.mark.parametrize(
    ("old", "new"),
    [('css="h2"', 'css="h3"'), ('css=".row"', 'css=".item"'), ('css="a.next"', 'css="a[rel=next]"'), ("<stop ", "\n\n<!-- a --><stop ")],
)  # fmt: skip
def test_mending_a_selector_does_not(old, new):
    assert changed(old, new) == {}


def test_a_hostlist_and_a_rendered_page_are_named():
    assert reach(load_rule("hosts"))["hosts"] == ["any public host in the hostlist"]
    rendered = reach(read_rule(rule().replace('<page name="p"', '<page name="p" render="true"')))
    assert "runs the site's scripts in Chromium" in rendered["browser"][0]


def test_a_login_token_goes_to_the_site_too():
    login = '<login url="https://id.example/"><field name="t" json="t"/><header name="A" value="{{ t }}"/></login>'
    source = RULE[: RULE.index("<login")] + login + RULE[RULE.index("</login>") + 8 :]
    assert "t goes in the header A to https://id.example and https://a.example" in reach(read_rule(source))["secrets"]


def test_the_reach_grows_no_faster_than_the_rule():
    starts = "".join(f'<start url="{{{{ site }}}}{number}" page="p"/>' for number in range(500))
    headers = "".join(f'<header name="H{number}" value="{{{{ key }}}}"/>' for number in range(500))
    source = RULE.replace('<boundary prefix="https://a.example/list/"/>', starts + headers)
    source = source.replace('default="https://a.example/"', f'default="https://a.example/{"a" * 100_000}"')
    assert len(repr(reach(read_rule(source)))) < 10 * len(source)
