import pytest

from tests.support.rules import faults, rule
from webant.language.reader import read_rule
from webant.language.render import Rendering


def with_page(attributes, **options):
    return rule(**options).replace('<page name="p"', f'<page name="p" {attributes}')


def test_a_page_and_an_open_say_how_they_are_rendered():
    read = read_rule(with_page('render="true" wait=".x" click="a:contains(更多)" scroll="true"'))
    assert read.pages[0].format.rendering == Rendering(".x", "a:contains(更多)", True)
    opens = read_rule(rule('<record name="r"><open css="a" render="true"><field name="text"/></open></record>'))
    assert opens.renders
    assert opens.pages[0].format.rendering is None
    assert not read_rule(with_page('render="false" wait=".x"')).renders


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('scroll="true" wait=".x"', 'wait needs a browser; add render="true"'),
        ('render="yes" wait=".x"', "it is not a known value"),
        ('render="true" type="json"', "only HTML can be rendered"),
        ('render="true" click="a::text"', "it must name an element"),
        ('render="true" wait="3"', "it is not a CSS selector"),
    ],
)
def test_one_slip_gives_one_fault(attributes, message):
    (fault,) = faults(with_page(attributes))
    assert message in fault


def test_local_files_are_not_rendered():
    source = with_page('render="true"', start='<param name="in" type="folder"/><start folder="in" page="p"/>')
    assert ["only web pages can be rendered" in fault for fault in faults(source)] == [True]
