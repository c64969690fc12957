"""The built-in rule `markdown`."""

from pathlib import Path

from tests.support.site import page

RULE = Path(__file__).parents[2] / "rules" / "markdown.xml"
TEXT = "Warm the pot first, and pour the water away. Green tea takes cooler water than black tea does."


def test_each_page_with_content_becomes_one_file(job, serve):
    job.hurried()
    menu = (
        '<nav><a href="/茶/绿.html">Green</a> <a href="/a/">A</a> <a href="/a.html">B</a> <a href="/empty">C</a></nav>'
    )
    site = serve(
        {
            "/": page(f"{menu}<h1>Tea: a *guide*</h1><p>4 March 2024</p><p>{TEXT}</p><h2>Water</h2><p>Soft is <b>best</b>.</p>"),
            "/%E8%8C%B6/%E7%BB%BF.html": page(f"{menu}<h1>Green</h1><p>{TEXT}</p>"),
            "/a/": page(f"{menu}<h1>A</h1><p>{TEXT}</p>"),
            "/a.html": page(f"{menu}<h1>B</h1><p>{TEXT}</p>"),
            "/empty": page(menu),
        }
    )  # fmt: skip
    job.command("run", RULE, f"site={site.url}", "--out", job.out)
    files = {path.name: path.read_text(encoding="utf-8") for path in (job.out / "pages").iterdir()}
    assert len(files) == 4
    assert {"index.md", "茶_绿.md", "a.md"} < files.keys()
    _, front, text = files["index.md"].split("---\n")
    assert 'title: "Tea: a *guide*"\ndate: 2024-03-04\n' in front
    assert text.strip() == f"# Tea: a \\*guide\\*\n\n{TEXT}\n\n## Water\n\nSoft is **best**."
