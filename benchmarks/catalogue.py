"""Measures <classify>: the share of links that get a right category in directories of several shapes, and its speed.

    python -m benchmarks.catalogue debian     the packages that apt knows, by their sections
    python -m benchmarks.catalogue FILE.json  {"categories": [{name, words}], "entries": [{name, text, categories}]}
    python -m benchmarks.catalogue speed      100,000 links in 1,000 categories

Entries are halved by a hash of their names: how far the halves differ shows how much of a figure is chance.
A model's name may follow the source. The entries are then split by a hash of their URLs, two to one.
"""

import json
import random
import re
import subprocess
import sys
import time
from hashlib import md5
from html import escape
from pathlib import Path

from benchmarks.measuring import own_peak
from webant.extraction.contexts import context_note, mentions_in
from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.language.model import Category
from webant.sitewide.catalogue.output import embedding, load_model
from webant.sitewide.catalogue.pages import Page
from webant.sitewide.catalogue.sorter import Sorter

SITE = "https://directory.example/"
# Written by a model, before it saw any result. The sections of the packages are Debian's own.
SECTIONS = {
    "admin": ("System administration", "system, users, boot, backup, monitoring, configuration"),
    "comm": ("Communication", "modem, fax, serial, telephone, SMS"),
    "database": ("Databases", "SQL, database server, PostgreSQL, MySQL, SQLite"),
    "editors": ("Editors", "text editor, Emacs, Vim, word processor"),
    "electronics": ("Electronics", "circuit, PCB, microcontroller, FPGA, Verilog"),
    "fonts": ("Fonts", "typeface, TrueType, OpenType"),
    "games": ("Games", "puzzle, arcade, strategy, chess, adventure"),
    "graphics": ("Graphics", "image, photo, drawing, 3D, scanner"),
    "hamradio": ("Amateur radio", "ham radio, Morse, packet radio, SDR"),
    "httpd": ("Web servers", "HTTP server, Apache, nginx"),
    "mail": ("Mail", "email, IMAP, SMTP, spam, mailing list"),
    "math": ("Mathematics", "algebra, numerical, calculator, geometry, statistics"),
    "net": ("Networking", "network, DNS, IRC, proxy, VPN, FTP, firewall"),
    "science": ("Science", "biology, chemistry, physics, astronomy, genome, molecular"),
    "shells": ("Shells", "command interpreter, bash, zsh"),
    "sound": ("Sound", "audio, music, MIDI, synthesizer, MP3"),
    "tex": ("TeX", "LaTeX, typesetting, BibTeX"),
    "text": ("Text processing", "dictionary, spelling, documents, converter"),
    "vcs": ("Version control", "Git, Subversion, Mercurial, repository"),
    "video": ("Video", "movie, DVD, television, subtitles, streaming"),
}


def number(text):
    return int(md5(text.encode()).hexdigest(), 16)


def debian():
    listed = subprocess.run(["apt-cache", "dumpavail"], capture_output=True, text=True, check=True).stdout
    packages = (dict(re.findall(r"^(Package|Section|Description): (.*)", one, re.M)) for one in listed.split("\n\n"))
    entries = [
        {"name": one["Package"], "text": one["Description"], "categories": [SECTIONS[one["Section"]][0]]}
        for one in packages
        if one.get("Section") in SECTIONS
    ]
    entries.sort(key=lambda one: number(one["name"]))
    return {"categories": [{"name": n, "words": w} for n, w in SECTIONS.values()], "entries": entries[:1500]}


def shapes(data):
    """Each shape's pages by path. A directory's own headings seldom are the rule's names, and are sometimes wrong."""
    chance = random.Random(1)
    words = {one["name"]: one["words"] for one in data["categories"]}
    items, mixed = {name: [] for name in words}, {name: [] for name in words}
    for place, one in enumerate(data["entries"]):
        item = f'<li><a href="https://site{place}.example/">{escape(one["name"])}</a> - {escape(one["text"])}</li>'
        items[one["categories"][0]].append(item)
        mixed[one["categories"][0] if chance.random() < 0.5 else chance.choice(list(words))].append(item)

    def vague(name):
        return escape(chance.choice(re.findall(r"\w{4,}", f"{name} {words[name]}") or [name]))

    def other():
        return escape(chance.choice(list(words)))

    def one_page(parts):
        return {"": "<title>Links</title>" + "".join(parts)}

    def many_pages(link, head, lists=items):
        top = "".join(f'<li><a href="/{place}">{link(name)}</a></li>' for place, name in enumerate(lists))
        pages = {str(place): f"{head(name)}<ul>{''.join(lists[name])}</ul>" for place, name in enumerate(lists)}
        return one_page([f"<ul>{top}</ul>"]) | pages

    lists = {name: f"<ul>{''.join(found)}</ul>" for name, found in items.items()}
    return {
        "one flat list": one_page(lists.values()),
        "headings": one_page(f"<h2>{escape(name)}</h2>{one}" for name, one in lists.items()),
        "one-word headings": one_page(f"<h2>{vague(name)}</h2>{one}" for name, one in lists.items()),
        "nested lists, wrong heading": one_page(
            f"<h2>{other()}</h2><ul><li>{escape(name)}{one}</li></ul>" for name, one in lists.items()
        ),
        "a page each, named by its link": many_pages(escape, lambda name: "<title>Links</title><h1>Our picks</h1>"),
        "a page each, one-word link and title": many_pages(vague, lambda name: f"<title>{vague(name)}</title>"),
        "headings, wrong titles": many_pages(
            lambda name: "more", lambda n: f"<title>{other()}</title><h2>{escape(n)}</h2>"
        ),
        "wrong titles alone": many_pages(lambda name: "more", lambda name: f"<title>{other()}</title>"),
        "half of the links misfiled": many_pages(lambda name: "more", lambda n: f"<h2>{escape(n)}</h2>", mixed),
    }


def pages_of(site):
    pages = {}
    for path, text in site.items():
        document = Document(SITE + path, text.encode(), "text/html; charset=utf-8")
        pages[document.url] = Page(document.url, mentions_in(context_note(Sheet(document.root, document, {}), None)))
    pages[SITE].start_weights = {}
    pages[SITE].leads_to = {pages[one.url]: [one] for one in pages[SITE].mentions if one.url in pages}
    return list(pages.values())


def sort(data, pages, embed=None):
    categories = tuple(Category(0, one["name"], one["words"], ()) for one in data["categories"])
    sorter = Sorter(categories, pages, lambda url: url.startswith(SITE), embed)
    return {one.url: one.category for one in sorter.entries()}


def shares(data, pages, embed=None):
    """Of each half of the entries. With a model, of the two thirds that it was tuned on and of the rest."""
    chosen, parts = sort(data, pages, embed), ([], [])
    for place, one in enumerate(data["entries"]):
        url = f"https://site{place}.example/"
        parts[number(url) % 3 == 0 if embed else number(one["name"]) % 2].append(chosen[url] in one["categories"])
    return [sum(part) / len(part) for part in parts]


def speed(links, count):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(4, 9))) for _ in range(30_000)]

    def text(length):
        return " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(length))

    data = {"categories": [{"name": f"{text(2)} {place}", "words": f"{text(15)}."} for place in range(count)]}
    names = [one["name"] for one in data["categories"]]
    data["entries"] = [{"name": text(2), "text": text(12), "categories": [chance.choice(names)]} for _ in range(links)]
    site = shapes(data)["a page each, one-word link and title"]
    began = time.process_time()
    pages = pages_of(site)
    read = time.process_time()
    sort(data, pages)
    peak = own_peak()
    print(f"{links:,} links: reading {read - began:.1f} s, sorting {time.process_time() - read:.1f} s, {peak:.0f} MB")


def main(source, model=None):
    if source == "speed":
        speed(10_000, 1000)
        speed(100_000, 1000)
        return
    data = debian() if source == "debian" else json.loads(Path(source).read_bytes())
    print(" " * 38 + ("tuned   aside" if model else "first   second"))
    with embedding(load_model(model), None) as embed:
        for name, site in shapes(data).items():
            print("{:38}{:.3f}   {:.3f}".format(name, *shares(data, pages_of(site), embed)))


if __name__ == "__main__":
    main(*sys.argv[1:])
