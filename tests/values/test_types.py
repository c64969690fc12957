import pytest

from tests.support.rules import faults, rule
from webant.targets import creation
from webant.values.types import FIELD_TYPES


@pytest.mark.parametrize("name", FIELD_TYPES)
def test_a_rule_may_name_each_type_and_a_table_has_a_column_for_it(name):
    assert faults(rule(f'<record name="r"><field name="v" css="p" type="{name}"/></record>')) == []
    assert FIELD_TYPES[name].column in creation._TYPES


def test_another_type_is_one_fault():
    (fault,) = faults(rule('<record name="r"><field name="v" css="p" type="integre"/></record>'))
    assert 'did you mean "integer"?' in fault
