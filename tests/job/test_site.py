from datetime import date

import pytest

from tests.support.rules import NOW, rule
from webant.drivers.addresses import AddressGuard
from webant.drivers.grants import Grants
from webant.errors import Mistake
from webant.extraction.plan import Plan
from webant.job.inputs.params import read_params_file
from webant.job.inputs.starts import Starts
from webant.job.policy.boundary import Boundary
from webant.job.policy.site import trap
from webant.language.reader import read_rule


@pytest.mark.parametrize(
    ("prefix", "inside", "outside"),
    [
        ("http://a.example/", ["/", "/x?y"], ["http://a.example.org/", "https://a.example/", "http://a.example:81/"]),
        ("http://a.example/docs/", ["/docs", "/docs/", "/docs/a/b"], ["/docs2", "/"]),
        ("http://a.example/docs", ["/docs?x", "/docs/a"], ["/docs.html"]),
        ("http://a.example/list.php", ["/list.php?p=2"], ["/list.php2", "/list.php/x"]),
        ("http://a.example/l?c=1", ["/l?p=2&c=1"], ["/l?c=12", "/l"]),
        ("http://a.example/%E4%B8%AD/", ["/%e4%b8%ad/a"], ["/a"]),
    ],
)
def test_a_prefix_is_compared_as_a_url(prefix, inside, outside):
    def contains(url):
        return Boundary([prefix]).contains(f"http://a.example{url}" if url[0] == "/" else url)

    assert [url for url in inside + outside if contains(url)] == inside


def test_the_default_boundary_follows_a_start_on_the_same_site_only():
    boundary = Boundary([])
    for target in ("https://www.a.example/", "http://b.example/", "http://x.a.example/", "http://a.example:81/"):
        boundary.start_redirects("http://a.example/", target)
    assert boundary.origins == {"https://www.a.example"}


@pytest.mark.parametrize(
    ("path", "is_trap"),
    [("/a/b/a/b/a/b/", False), ("/a/b/a/b/a/b/a/", True), ("/?t=a&t=b&t=c&t=d", False),
     ("/?l=en&l=en&l=en&l=en", True), ("/" + "x" * 9000, True)],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_traps(path, is_trap):
    assert bool(trap(f"http://a.example{path}", "http://a.example" + path[:-2])) == is_trap


@pytest.mark.parametrize(
    ("source", "path", "is_trap"),
    [
        ("/", "/a/b/a/b/a/b/a/b/", True),
        ("/", "/en/a/en/b/en/c/en/d", False),
        ("/l/0/0/0/1", "/l/0/0/0/0", False),
        ("/1/1/1/", "/1/1/1/1/", True),
        ("/a/b/a/c/a/", "/a/b/a/c/a/d/a/", True),
        ("/", "/in?to=%2Fin%3Fto%3D%252Fin%253Fto%253D%25252Fin%25253Fto%25253Dx", True),
        ("/", "/in?to=%2Fin%3Fto%3Dx", False),
    ],
)
def test_a_repeat_is_a_trap_when_it_grows(source, path, is_trap):
    assert bool(trap(f"http://a.example{path}", f"http://a.example{source}")) == is_trap


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.169.254", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "::",
     "fe80::1%eth0", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"],
)  # fmt: skip
def test_private_addresses_need_a_grant(address):
    assert not AddressGuard(["1", "http://other.example/"], []).permits("name.example", 80, address)
    assert AddressGuard(["http://name.example/x"], []).permits("name.example", 80, address)
    assert not AddressGuard([], ["name.example:81"]).permits("name.example", 80, address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_public_addresses_need_none(address):
    assert AddressGuard([], []).permits("name.example", 80, address)


def counted(ranges, url="{{ a }}"):
    source = rule(start=f'<start url="http://a.example/{url}" page="p">{ranges}</start>')
    starts = Starts(Plan(read_rule(source), {"site": "3"}, NOW), Grants())
    return starts, [starts.ask(place).url.removeprefix("http://a.example/") for place in starts.places(0)]


@pytest.mark.parametrize(
    ("attributes", "values"),
    [
        ('from="1" to="{{ site }}"', ["1", "2", "3"]),
        ('from="3" to="1"', ["3", "2", "1"]),
        ('from="0" to="25" step="10"', ["0", "10", "20"]),
        ('from="09" to="10"', ["09", "10"]),
        ('from="2026-11" to="2027-01"', ["2026-11", "2026-12", "2027-01"]),
        ('from="20260131" to="20260201" format="%Y%m%d"', ["20260131", "20260201"]),
        ('from="9" to="10" format="%03d"', ["009", "010"]),
        ('from="2024-02-28" to="2024-03-01" format="%m%d"', ["0228", "0229", "0301"]),
        ('from="2026-01-31" to="2026-04-29" step="1 month"', ["2026-01-31", "2026-02-28", "2026-03-31"]),
        ('from="{{ today - days(1) }}" to="{{ today }}"', ["2026-06-14", str(date(2026, 6, 15))]),
    ],
)
def test_ranges(attributes, values):
    assert counted(f'<range name="a" {attributes}/>')[1] == values


def test_ranges_multiply_and_resume():
    starts, values = counted(
        '<range name="a" from="1" to="2"/><range name="page" from="1" to="2"/>', "{{ a }}{{ page }}"
    )
    assert values == ["11", "12", "21", "22"]
    assert [place.combination for place in starts.places(3)] == [3]


@pytest.mark.parametrize(
    "attributes", ['from="x" to="2"', 'from="1" to="2026-01-01"', 'from="1" to="5" step="-1"', 'from="1" step="0"']
)
def test_a_wrong_range_names_its_line(attributes):
    with pytest.raises(Mistake, match=r"^rule:2: "):
        counted(f'<range name="a" {attributes}/>')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_params_file_as_people_save_it(tmp_path, encoding):
    text = "# 说明\r\n\r\nword = 新闻\r\nexport price='$5 ${HOME} #1'\r\nurl=http://a/#x\r\n"
    (tmp_path / "p.env").write_bytes(text.encode(encoding))
    assert read_params_file(tmp_path / "p.env") == {"word": "新闻", "price": "$5 ${HOME} #1", "url": "http://a/#x"}


@pytest.mark.parametrize("line", ["word: tea", "word='tea", "a=2", "word=“tea”"])
def test_a_wrong_line_in_a_params_file_is_named_but_not_shown(tmp_path, line):
    (tmp_path / "p.env").write_text(f"a=1\n\n{line}\n", encoding="utf-8")
    with pytest.raises(Mistake, match=r"p\.env:3: ") as caught:
        read_params_file(tmp_path / "p.env")
    assert "tea" not in str(caught.value).rpartition(":3:")[2]


@pytest.mark.parametrize("path", [r"C:\new\tea", r"\\server\tea", r"sqlite:///D:\a\b.db"])
@pytest.mark.parametrize("quote", ['"', "'", ""])
def test_a_windows_path_in_a_params_file_stays_as_it_is(tmp_path, path, quote):
    (tmp_path / "p.env").write_text(f"a={quote}{path}{quote}\r\nb=1 # a comment\r\n")
    assert read_params_file(tmp_path / "p.env") == {"a": path, "b": "1"}


@pytest.mark.parametrize("line", [r'a="pass\tword"', "a=abc #1"])
def test_a_value_with_two_readings_is_refused(tmp_path, line):
    (tmp_path / "p.env").write_text(line)
    with pytest.raises(Mistake, match="quote"):
        read_params_file(tmp_path / "p.env")
