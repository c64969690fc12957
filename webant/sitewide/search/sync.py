"""Keeps the search tables in step with the site index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log2
from typing import TYPE_CHECKING
from urllib.parse import unquote

from webant.drivers.sessions import Session, among
from webant.sitewide.search.documents import Document, number_of
from webant.sitewide.search.tables import IN_PAGES, TOP_STANDING, Edition, SearchTables, Source

if TYPE_CHECKING:
    import sqlalchemy as sa

_ANALYZE_AFTER = 1000


def sync(engine: "sa.Engine") -> int:
    """Bring the search tables up to date from `pages`, `mp3` and `images`, and say how many documents changed.

    Call it outside any transaction. It may be killed and repeated, and writes nothing if nothing has changed.
    Raises SQLAlchemy's errors, and Trouble.
    """
    with engine.connect() as connection:
        session = Session(connection)
        pages, media = _pages(session), dict((*_songs(session), *_images(session)))
        # MySQL refuses to read a table that another crawler has made since the transaction's first read.
        session.commit()

        def read(sources: Sequence[Source]) -> Iterator[tuple[Source, Document]]:
            yield from ((source, media[source]) for source in sources if source in media)
            by_id = {source.number: source for source in sources if source.kind in IN_PAGES}
            query = (
                f"SELECT id, kind, url, title, text, headings, anchors, fields FROM pages WHERE id IN {among(by_id)}"
            )
            for id, kind, *texts in session.rows(query):
                yield by_id[id], Document._make([*(text or "" for text in texts), "", kind in ("pdf", "text")])

        changed = SearchTables(session).update(
            pages | {source: Edition(number_of(one)) for source, one in media.items()}, read
        )
        if changed >= _ANALYZE_AFTER and session.dialect == "postgresql":
            session.rows("ANALYZE search_terms, search_documents")
            session.commit()
    return changed


def _pages(session: Session) -> dict[Source, Edition]:
    editions = {}
    query = "SELECT id, kind, url, digest, p.rank FROM pages p WHERE url IS NOT NULL"
    for id, kind, url, digest, rank in session.rows(query):
        # Coarse, so that the small shifts of a re-crawl have few pages filed again. The average rank is 1.
        standing = min(int(log2(max(rank or 1, 1))), TOP_STANDING)
        editions[Source("pdf" if kind == "pdf" else "page", id)] = Edition(number_of(url, digest, standing), standing)
    return editions


def _songs(session: Session) -> Iterator[tuple[Source, Document]]:
    query = "SELECT id, url, mp3_title, fields, mp3_artist, mp3_album, mp3_genre FROM mp3 WHERE url IS NOT NULL"
    for id, url, title, fields, *tags in session.rows(query):
        name = title or unquote(url.rpartition("/")[2])
        text = " - ".join(filter(None, (title, *tags, fields)))
        yield Source("mp3", id), Document(url, name, text, fields="\n".join(filter(None, tags)))


def _images(session: Session) -> Iterator[tuple[Source, Document]]:
    """One for each address, with all that pages say of it."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    query = """SELECT url, alt_text, title_text, min(src_url) FROM images
               WHERE url IS NOT NULL AND (alt_text != '' OR title_text != '') GROUP BY url, alt_text, title_text"""
    for url, alt, title, page in session.rows(query):
        for text in filter(None, (alt, title)):
            said[url][text] = min(said[url].get(text, page or ""), page or "")
    for url, pages in said.items():
        texts = sorted(pages, key=lambda text: (-len(text), text))
        yield Source("image", number_of(url)), Document(url, texts[0], "\n".join(texts), page=pages[texts[0]])
