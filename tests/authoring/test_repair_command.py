import json
import shutil
from pathlib import Path

from tests.authoring.redesigns import redesigned
from tests.support.site import reply
from webant.cli.sample.server import pages

RULES = Path(__file__).parents[2] / "rules"


def routes(site):
    return {path: text if isinstance(text, str) else text.decode() for path, text in site.items()}


def test_after_a_redesign_a_run_names_the_field_and_repair_restores_the_records(job, serve):
    site, rule = serve(routes(pages())), job.folder / "teas.xml"
    source = b"\xef\xbb\xbf" + (RULES / "teas.xml").read_bytes().replace(b"\n", b"\r\n")
    rule.write_bytes(source)
    shutil.copytree(RULES / "teas.pages", job.folder / "teas.pages")
    param = f"site={site.url}"

    def run(out, code=0):
        return job.command("run", "teas.xml", param, "--out", out, code=code)

    run("nightly")
    before = (job.folder / "nightly/teas.csv").read_bytes()
    site.routes = {path: text.replace('"price"', '"cost"') for path, text in routes(pages()).items()}
    assert '"tea.price" has collapsed' in run("nightly", code=1)
    assert 'teas.xml:28: "tea.price" has a value on the saved pages' in run("fresh", code=1)
    job.command("run", "teas.xml", param.replace("127.0.0.1", "localhost"), "--out", "another-site")
    site.routes = redesigned(pages(), 3, ["rename", "wrap", "unlabel"])
    for out in ("nightly", "another"):
        assert 'teas.xml:8: the <follow> to "list" found no link by css="a.category"' in run(out, code=1)

    assert '-      <field name="price" css=".price"' in job.command("repair", "teas.xml", param)
    assert rule.read_bytes() == source
    job.command("repair", "teas.xml", param, "--write", "--json")
    assert json.loads(job.stdout)["written"]
    lines = list(zip(source.split(b"\r\n"), rule.read_bytes().split(b"\r\n"), strict=True))
    assert all(old == new for old, new in lines if b"css=" not in old and b"cell=" not in old)
    assert "4 of 4 saved pages as expected" in job.command("test", "teas.xml")
    run("nightly")
    assert (job.folder / "nightly/teas.csv").read_bytes() == before


def test_a_saved_page_opens_no_private_address(job, serve):
    site = serve(routes(pages()))
    shutil.copy(RULES / "teas.xml", job.folder)
    job.command("try", "teas.xml", site.url, f"site={site.url}", "--save")
    site.hits.clear()
    assert "private" in job.command("repair", "teas.xml", code=1)
    assert site.hits == []
    assert "every selector still works" in job.command("repair", "teas.xml", "--allow", site.address)


def test_saved_pages_do_not_choose_where_a_password_goes(job):
    assert "may not choose the site" in job.command("repair", "forum", "password=hush-hush-1234", code=2)


def test_a_signed_in_site_is_repaired_in_part_and_then_by_hand(job, serve):
    shown = ['<h1>Orders</h1><p class="sum">Total: 41</p><p class="note">Paid by card</p>']
    site = serve({"/": lambda hit: shown[0] if "authorization" in hit.headers else reply(status=401)})
    note = '<field name="note" css=".note"/>'
    (rule := job.folder / "r.xml").write_text(
        f"""<rule version="1" name="r"><param name="site"/><param name="user"/><param name="password" type="secret"/>
        <login type="basic" user="{{{{ user }}}}" password="{{{{ password }}}}"/><start url="{{{{ site }}}}" page="p"/>
        <page name="p"><record name="r"><field name="sum" css=".sum"/>{note}</record></page></rule>"""
    )
    params = f"site={site.url}", "password=hush-hush-1234"
    job.command("try", "r.xml", site.url, *params, "user=me", "--save")
    shown[0] = '<h1>Orders</h1><div><b class="total">Total: 44</b></div>'
    assert 'the field "note" is not repaired' in job.command("repair", "r.xml", *params, "--write", code=1)
    rule.write_text(rule.read_text().replace(note, ""))
    job.command("repair", "r.xml", *params, "--write")
    job.command("test", "r.xml")
    assert '"sum": "Total: 44"' in next(job.folder.glob("r.pages/*.json")).read_text()
