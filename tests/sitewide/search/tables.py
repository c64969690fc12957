"""An index that a test fills by hand."""

import sqlalchemy as sa

from webant.drivers.databases import engine_for
from webant.job.searching import open_tables
from webant.sitewide.index import schema
from webant.sitewide.search.finder import find
from webant.sitewide.search.queries import read_query
from webant.sitewide.search.sync import sync

SITE = "https://tea.example/"


class Index:
    def __init__(self, url):
        self.url, self.engine = url, engine_for(url)
        schema.INDEX.create_all(self.engine)

    def execute(self, statement, *rows):
        with self.engine.begin() as connection:
            connection.execute(statement, *rows)

    def put(self, **pages):
        """Each is its text, or a dict of columns. It takes the place of the page of that name."""
        blank = dict.fromkeys(("title", "text", "headings", "anchors", "fields", "rank")) | {"kind": "html"}
        rows = [
            blank
            | {"url": SITE + name, "digest": str(hash(str(page)))}
            | ({"text": page} if isinstance(page, str) else page)
            for name, page in pages.items()
        ]
        self.execute(sa.delete(schema.pages).where(schema.pages.c.url.in_([row["url"] for row in rows])))
        self.execute(sa.insert(schema.pages), rows)
        return sync(self.engine)

    def find(self, query, skip=0, limit=10, **filters):
        with open_tables(self.url) as shelf:
            return find([shelf], read_query(query), skip=skip, limit=limit, **filters)

    def names(self, query, **options):
        return [one.document.url.rpartition("/")[2] for one in self.find(query, **options).found]
