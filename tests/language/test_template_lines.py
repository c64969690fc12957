import pytest

from tests.support.rules import faults, rule

FILE = '<publish record="r" file="r.txt">{}</publish>'


@pytest.mark.parametrize("bad", ["{{ BAD }}", "{{ 1 | BAD }}", "{% BAD %}"])
@pytest.mark.parametrize(
    "template",
    [
        "<template>\none\n\n@\nlast</template>",
        "<template\n\n>one\n@\nlast</template>",
        "<template>one\n<!-- a\nb\n-->\n@\nlast</template>",
        "<template>one&#10;two&#10;\n@\nlast</template>",
        "<template>\r\n<![CDATA[\r\n<b>\r\n@]]>\r\n</template>",
    ],
)
def test_a_fault_in_a_template_is_at_its_own_line(template, bad):
    source = rule(publish=FILE.format(template.replace("@", bad)))
    line = source[: source.index("BAD")].count("\n") + 1
    assert [one.split(":")[1] for one in faults(source)] == [str(line)]


@pytest.mark.parametrize("bad", ["{{ 1 | BAD }}", "{% BAD %}"])
def test_so_is_one_in_a_body(bad):
    source = rule(start=f'<start url="{{{{ site }}}}" page="p" method="POST"><body>\na=1\n{bad}\n</body></start>')
    assert [one.split(":")[1] for one in faults(source)] == ["4"]


def test_so_is_stray_text():
    assert [one.split(":")[1] for one in faults(rule(more="<!--\n-->\n  stray"))] == ["6"]
