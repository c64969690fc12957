"""Drafts rules without hints for twenty real list pages, runs them, and times two large pages.

Usage: python -m benchmarks.suggest [WORD]...   (only the pages whose name has one of the words)

It needs Debian's nginx-light, apache2, apache2-doc, python3.11-doc, postgresql-doc-15, debian-reference-zh-cn,
debian-policy, git-doc and sqlite3-doc, and Django. Everything is served on loopback. Each page's expected rows are
model-labelled: a selector for one value of each. A draft passes if the command that it prints gives one record for
each of them, in order, with that value in it.
"""

import json
import re
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from selectolax.lexbor import LexborHTMLParser

from benchmarks.measuring import BIN, cost_of, launch

# Name, server, path, and the selector of the expected values.
PAGES = [
    ("Python module index", "nginx", "doc/python3.11/html/py-modindex.html", ".modindextable a code"),
    ("Python library contents", "nginx", "doc/python3.11/html/library/index.html", ".toctree-wrapper li > a"),
    ("PostgreSQL commands", "nginx", "doc/postgresql-doc-15/html/sql-commands.html", ".refentrytitle a"),
    ("PostgreSQL key words", "nginx", "doc/postgresql-doc-15/html/sql-keywords-appendix.html", "td > .token"),
    ("Apache modules", "nginx", "doc/apache2-doc/manual/en/mod/index.html", "dt a"),
    ("Debian Reference, Chinese", "nginx", "debian-reference/index.zh-cn.html", ".toc dt a[href]"),
    ("SQLite releases", "nginx", "doc/sqlite3/chronology.html", "#chrontab td:nth-child(2)"),
    ("Django change list", "django", "admin/auth/group/", "#result_list tbody th a"),
    ("nginx folder", "nginx", "doc/apache2-doc/manual/images/", "pre a:not(:first-child)"),
    ("http.server folder", "python", "doc/python3.11/html/_sources/library/", "li a"),
    ("Apache folder, pre", "apache", "doc/git-doc/howto/", "pre a:not([href^='?']):not([href^='/'])"),
    ("Apache folder, table", "apache", "doc/debian-policy/?F=2", "td a:not([href^='/'])"),
    ("Django users", "django", "admin/auth/user/", "#result_list tbody th a"),
    ("PostgreSQL error codes", "nginx", "doc/postgresql-doc-15/html/errcodes-appendix.html", "td > .literal"),
    ("Git how-tos", "nginx", "doc/git-doc/howto-index.html", ".ulist li a[href^=howto]"),
    ("Debian Policy contents", "nginx", "doc/debian-policy/policy.html/index.html", ".toctree-wrapper li > a"),
    ("SQLite functions", "nginx", "doc/sqlite3/c3ref/funclist.html", ".columns li"),
    ("SQLite news", "nginx", "doc/sqlite3/news.html", "h3"),
    ("SQLite vulnerabilities", "nginx", "doc/sqlite3/cves.html", "tbody tr > td:first-child"),
    ("Apache directives, Chinese", "nginx", "doc/apache2-doc/manual/zh-cn/mod/directives.html", "#directive-list li"),
]
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; error_log /dev/null; events {{}}
http {{ access_log off; include /etc/nginx/mime.types;
server {{ listen 127.0.0.1:{port}; root /usr/share; autoindex on; }} }}
"""
APACHE = """ServerName localhost
Listen 127.0.0.1:{port}
PidFile {folder}/apache.pid
ErrorLog /dev/null
DocumentRoot /usr/share
Options Indexes FollowSymLinks
IndexOptions FancyIndexing
DefaultIcon /icons/unknown.gif
"""
MODULES = "".join(
    f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
    for name in ("mpm_event", "authz_core", "autoindex")
)


@contextmanager
def serving(kind: str, folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = folder / f"{kind}.conf"
    settings.write_text({"nginx": NGINX, "apache": MODULES + APACHE}.get(kind, "").format(folder=folder, port=port))
    command = {
        "nginx": ["/usr/sbin/nginx", "-c", settings],
        "apache": ["/usr/sbin/apache2", "-X", "-f", settings],
        "python": ["python", "-m", "http.server", "-b", "127.0.0.1", "-d", "/usr/share", port],
        "django": [
            "python",
            Path(__file__).resolve().parents[1] / "tests/end_to_end/django_site.py",
            folder,
            "benchmark",
        ],
    }[kind]
    process = launch(folder, *command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        port = int(process.stdout.readline()) if kind == "django" else port
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.kill()
        process.wait()


def fetched(kind: str, site: str, path: str) -> bytes:
    browser = build_opener(HTTPCookieProcessor())
    answer = browser.open(site + path)
    if kind == "django":
        token = re.search(rb'csrfmiddlewaretoken" value="(\w+)', answer.read())[1]
        form = {"csrfmiddlewaretoken": token, "username": "editor", "password": "benchmark"}
        answer = browser.open(answer.url, urlencode(form).encode())
    return answer.read()


def judged(kind: str, site: str, path: str, css: str, folder: Path) -> tuple[bool, str]:
    """A page behind a login is given as a saved file, as a user would give it."""
    body = fetched(kind, site, path)
    expected = ["".join(node.text().split()).removesuffix("..>") for node in LexborHTMLParser(body).css(css)]
    (folder / "saved.html").write_bytes(body)
    place = "saved.html" if kind == "django" else site + path
    drafted = subprocess.run([BIN / "webant", "suggest", place, "--json"], cwd=folder, capture_output=True, text=True)
    if drafted.returncode:
        return False, drafted.stderr.strip()
    draft = json.loads(drafted.stdout)
    command = shlex.split(draft["run"])
    (folder / command[2]).write_text(draft["rule"])
    cost_of(folder, *command, codes=(0, 1), stderr=subprocess.DEVNULL)
    records = [
        json.loads(line)
        for file in folder.glob("out/*/*.jsonl")
        if file.stem == file.parent.name
        for line in file.open()
    ]
    shown = ("".join(unquote(" ".join(map(str, record.values()))).split()) for record in records)
    right = sum(value in text for value, text in zip(expected, shown, strict=False))
    fields = ", ".join(records[0]) if records else ""
    return 0 < len(expected) == len(records) == right, f"{len(records)} records for {len(expected)} rows ({fields})"


def large_pages(folder: Path) -> None:
    words = "Some words about this item that fill its card. " * 7
    card = (
        '<div class="card"><h2><a href="/{0}">Item {0}</a></h2><p class="price">£{0}.50</p><p>{0} '
        + words
        + "</p></div>"
    )
    row = '<tr><td>{0}<td><a href="/{0}">Item {0}</a><td>2026-03-04<td>£{0}.50'
    for name, head, part in (("cards", "", card), ("table", "<table><tr><th>No<th>Name<th>Date<th>Price", row)):
        for count in (3000, 12000):
            file = folder / f"{name}.html"
            file.write_text(head + "".join(map(part.format, range(count))))
            for hints in ([], ["--example", "title=Item 2345", "--example", "price=2345.50"]):
                cost = cost_of(folder, "webant", "suggest", file, *hints, stderr=subprocess.DEVNULL)
                print(f"{name}, {count:,} rows, {file.stat().st_size / 1e6:.1f} MB, {len(hints) // 2} examples: {cost}")


def main(words: list[str]) -> None:
    with TemporaryDirectory() as top, ExitStack() as servers:
        sites: dict[str, str] = {}
        for number, (name, kind, path, css) in enumerate(PAGES):
            if not words or any(word in name for word in words):
                sites[kind] = sites.get(kind) or servers.enter_context(serving(kind, Path(top)))
                (folder := Path(top, str(number))).mkdir()
                passed, detail = judged(kind, sites[kind], path, css, folder)
                print(f"{'pass' if passed else 'FAIL'}  {name}: {detail}", flush=True)
        if not words or "large" in words:
            large_pages(Path(top))


if __name__ == "__main__":
    main(sys.argv[1:])
