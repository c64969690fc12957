import json
import os
from contextlib import closing

import pytest

from tests.support.rules import faults, rule
from tests.targets.runs import FIELDS, NAMES, opened, run
from webant.errors import Trouble
from webant.testing.targets import TargetContract

ITEM = '{"id": {{ id }}, "title": {{ title }}, "stock": {{ stock }}, "price": {{ price }}, "day": {{ day }}}'
WWW = '<param name="www" type="folder"/>'


def publish(file="{{ v }}.txt", text="{{ id }}", attributes=""):
    return f'<publish record="r" file="{file}" {attributes}><template><![CDATA[{text}]]></template></publish>'


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".targets.db")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


class TestFilePerRecord(TargetContract):
    def publish(self):
        return f'<publish record="item" file="items/{{{{ id }}}}.json"><template>{ITEM}</template></publish>'

    def read(self):
        return [json.loads(path.read_bytes()) for path in (self.folder / "items").iterdir()]


class TestOneFile(TargetContract):
    def publish(self):
        text = '[{% for item in records %}{{ item }}{{ "," if not loop.last }}{% endfor %}]'
        return f'<publish record="item" file="items.json"><template>{text}</template></publish>'

    def read(self):
        return json.loads((self.folder / "items.json").read_bytes())


def test_files_follow_their_records(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    run(tmp_path, publish(), {"1": "same", "2": "deleted", "3": "old", "4": "gone", "5": "edited"})
    before = (tmp_path / "same.txt").stat().st_ino
    (tmp_path / "deleted.txt").unlink()
    (tmp_path / "edited.txt").write_text("by hand")
    run(tmp_path, publish(), {"1": "same", "2": "deleted", "3": "Old"})
    assert files(tmp_path) == {
        "mine.txt": "mine",
        "same.txt": "1",
        "deleted.txt": "2",
        "Old.txt": "3",
        "edited.txt": "by hand",
    }
    assert (tmp_path / "same.txt").stat().st_ino == before


def test_a_new_pattern_moves_the_files_and_other_params_remove_none(tmp_path):
    run(tmp_path, publish("old/{{ v }}.txt"), {"1": "a"})
    for site in ("en", "zh"):
        run(tmp_path, publish("{{ site }}/{{ v }}.txt"), {"1": "a"}, names=NAMES | {"site": site})
    assert files(tmp_path) == {"en/a.txt": "1", "zh/a.txt": "1"}
    assert not (tmp_path / "old").exists()


def test_records_that_come_to_one_name_each_keep_a_file(tmp_path):
    run(tmp_path, publish(), {"1": "a", "2": "A", "3": "a"})
    first = files(tmp_path)
    assert first["a.txt"] == "1"
    assert len({name.lower() for name in first}) == 3
    run(tmp_path, publish(), {"0": "a", "3": "a", "2": "A", "1": "a"})
    assert first.items() < files(tmp_path).items()
    run(tmp_path, publish(), {"9": "a"})
    assert files(tmp_path) == {"a.txt": "9"}


def test_a_failing_record_is_refused_and_keeps_its_file(tmp_path):
    each = publish("{{ id }}.txt", "{{ 6 / v }}")
    run(tmp_path, each, {"a": 1, "b": 2})
    assert "divided by zero" in run(tmp_path, each, {"a": 0, "b": 3})["a"]
    assert files(tmp_path) == {"a.txt": "6", "b.txt": "2"}
    assert list(
        run(tmp_path, publish("all.txt", "{% for r in records %}{{ 6 / r.v }}{% endfor %}"), {"a": 1, "b": 0, "c": 2})
    ) == ["b"]
    assert files(tmp_path)["all.txt"] == "63"


def test_no_file_of_the_job_or_of_anyone_else_is_replaced(tmp_path):
    (tmp_path / "index.json").write_text("mine")
    (tmp_path / "folder.json").mkdir()
    both = publish("{{ v }}.json") + '<publish record="r" file="all.json"/>'
    refused = run(tmp_path, both, {"1": "Report", "2": "index", "3": None, "4": "all", "5": "folder"})
    assert list(refused) == ["1", "2", "3", "5"]
    assert sorted(files(tmp_path).values()) == ['"4"', "mine"]
    assert not (tmp_path / "all.json").exists()


def test_without_updates_a_records_file_stays(tmp_path):
    once = publish("{{ id }}.txt", "{{ v }}", 'update="false"')
    run(tmp_path, once, {"a": "1", "b": "1"})
    (tmp_path / "a.txt").write_text("corrected")
    assert run(tmp_path, once, {"a": "2", "b": "2", "c": "2"}) == {}
    assert files(tmp_path) == {"a.txt": "corrected", "b.txt": "1", "c.txt": "2"}


def test_one_file_for_all_is_always_updated():
    (fault,) = faults(rule(f'<record name="r">{FIELDS}</record>', publish=publish("a.txt", "x", 'update="false"')))
    assert "a file per record" in fault


@pytest.mark.parametrize(
    ("copy", "is_html"),
    [
        ('<field name="v" from="body"/>', True),
        ('<field name="v" value="{{ body }}"/>', True),
        ('<field name="_a" from="body"/><field name="v" from="_a"/>', True),
        ('<field name="v" from="id"/>', False),
        ('<field name="v" from="site"/>', False),
        ('<field name="v" from="body" css="p"/>', False),
        ('<field name="v" from="body"><or from="id"/></field>', False),
        ('<field name="v" from="body"><replace text="&amp;lt;" with="&lt;"/></field>', False),
    ],
)
def test_a_plain_copy_of_html_is_html(tmp_path, monkeypatch, copy, is_html):
    monkeypatch.setattr("tests.targets.runs.FIELDS", FIELDS.replace('<field name="v" json="v"/>', copy))
    run(tmp_path, publish("{{ id }}.html", "{{ v }}"), {"a": "<p>x</p>"})
    assert files(tmp_path) == {"a.html": "<p>x</p>" if is_html else "&lt;p&gt;x&lt;/p&gt;"}


def test_no_link_leads_out_of_a_granted_folder(tmp_path):
    job, www, outside = (tmp_path / name for name in ("job", "www", "outside"))
    www.mkdir(), outside.mkdir()
    (outside / "x.txt").write_text("theirs")
    (www / "out").symlink_to(outside)
    (www / "in").mkdir()
    (www / "in/.x.txt.part").symlink_to(outside / "x.txt")
    (tmp_path / "link").symlink_to(www)
    grants = {"more": WWW, "folders": {"www": tmp_path / "link"}}
    assert list(run(job, publish("{{ v }}/x.txt", attributes='folder="www"'), {"1": "out", "2": "in"}, **grants)) == [
        "1"
    ]
    for one in (publish("out/x.txt", "x", 'folder="www"'), '<publish record="r" file="out/x.csv" folder="www"/>'):
        with pytest.raises(Trouble, match="leads out"):
            run(job, one, {"1": "a"}, **grants)
    assert files(outside) == {"x.txt": "theirs"}
    assert (www / "in/x.txt").read_text() == "2"


def test_a_web_server_can_read_new_files_and_a_replaced_one_keeps_its_permissions(tmp_path):
    mask = os.umask(0o022)
    try:
        run(tmp_path, publish("a/{{ id }}.txt", "{{ v }}"), {"1": "a"})
        (tmp_path / "a/1.txt").chmod(0o640)
        run(tmp_path, publish("a/{{ id }}.txt", "{{ v }}"), {"1": "b", "2": "b"})
    finally:
        os.umask(mask)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("a", "a/1.txt", "a/2.txt")] == [0o755, 0o640, 0o644]


@pytest.mark.parametrize(
    "one",
    [
        publish(),
        publish("a.txt", "x"),
        '<publish record="r" file="a.xlsx"/>',
        '<publish record="r" url="https://cms.example/"/>',
    ],
)
def test_opening_makes_nothing(tmp_path, one):
    with closing(opened(tmp_path / "job", one)[0]):
        assert not list(tmp_path.iterdir())


def test_one_file_sees_all_records_and_their_markup(tmp_path):
    text = """
        {{ records | length }} on {{ today }}, {{ records | sum(attribute="v") }} in all, last {{ records[-1].id }}
        {% for r in (records | sort(attribute="v", reverse=true))[:2] %}
        {{ loop.index }}/{{ loop.length }} {{ r.id }} {{ r.body }} {% for n in r.notes %}{{ n.text }}{% endfor %}
        {% endfor %}
    """
    values = {"<a>": {"v": 1, "body": "<b>x</b>", "notes": [{"text": "*y*"}]}, "b": None, "c": 5}
    run(tmp_path, publish("all-{{ today }}.md", text), values)
    assert files(tmp_path) == {
        "all-2026-06-15.md": "3 on 2026-06-15, 6 in all, last c\n1/2 c  \n2/2 &lt;a&gt; <b>x</b> *y*\n"
    }


def test_the_limit_grows_with_the_records_but_not_with_their_square(tmp_path):
    values = dict.fromkeys(map(str, range(1500)), 1)
    run(tmp_path, publish("a.txt", "{% for r in records %}" + "{{ r.v }}" * 50 + "{% endfor %}"), values)
    with pytest.raises(Trouble, match="steps"):
        run(
            tmp_path,
            publish(
                "a.txt",
                "{% for a in records %}{% for b in records %}{% if false %}{{ a.v + b.v + 1 }}{% endif %}{% endfor %}{% endfor %}",
            ),
            values,
        )
    assert files(tmp_path) == {"a.txt": "1" * 75_000}


@pytest.mark.parametrize(
    ("one", "more", "expected"),
    [
        (publish(text="\n\n{{ id }}\n{{ id + }}"), "", ":10: the template: unexpected"),
        (
            publish(text="\n{% if id %}\n{{ idd }}\n{% endif %}"),
            "",
            ':9: nothing here is named "idd"; did you mean "id"?',
        ),
        (publish(text="\n{{ id | uper }}"), "", ':8: the template: there is no filter "uper"'),
        (publish(text='{% include "a" %}'), '<template name="a">\n{{ x }}</template>', ':7: nothing here is named "x"'),
        (publish(text='{% include "a" %}'), '<template name="a">{% include "a" %}</template>', "would include itself"),
        ('<publish record="r" file="a.md" template="ab"/>', '<template name="abc">x</template>', 'did you mean "abc"?'),
        (publish(), '<template name="a">x</template>', 'nothing uses the template "a"'),
        ('<publish record="r" file="a.md" template="a"/>', '<template name="a">x</template>' * 2, "already"),
        (publish(attributes='template="a"'), '<template name="a">x</template>', "several templates"),
        (publish("a.txt"), "", "{% for r in records %}"),
        (publish("a.txt", "{% for r in records[:5] %}{{ r.bdy }}{% endfor %}"), "", 'did you mean "body"?'),
        (publish(text="{{ records }}"), "", "a file per record"),
        (publish("../{{ v }}.txt"), "", "no plain name"),
        (publish("/tmp/{{ v }}.txt"), "", "no plain name"),
        (publish("a.{{ v }}"), "", "must give the file's type"),
        (publish("{{ v }}.php"), "", "choose another type"),
        (publish("files/{{ v }}.txt"), "", "job's own files"),
        (publish("report.json", "x"), "", "job's own files"),
        (publish("search.db", "x"), "", "job's own files"),
        (publish(text="{{ key }}"), '<param name="key" type="secret"/>', "is a secret"),
        (publish("{{ v }}{{ db }}.txt"), '<param name="db" type="database"/>', "grants a place"),
        ('<publish record="r" url="https://a.example/{{ key }}"/>', '<param name="key" type="secret"/>', "is a secret"),
        ('<publish record="r" url="https://a.example/{{ id }}"/>', "", "see only text and secret params"),
        ('<publish record="r" url="ftp://a.example/"/>', "", "no plain http"),
        ('<publish record="r" url="https://me:pw@a.example/"/>', "", "no plain http"),
    ],
)
def test_a_slip_gives_one_fault(one, more, expected):
    (fault,) = faults(rule(f'<record name="r" key="id">{FIELDS}\n</record>', more, publish=one))
    assert expected in fault
