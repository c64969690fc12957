"""The tables of OpenWebSpider 0.1.4, with a few more columns. No value has to be cut to fit one."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

WAITING, INDEXED, INDEXING = 0, 1, 2
RUN, EXIT, PAUSE = 0, 1, 2
FURTHER = "further"

HOSTS, INDEX = sa.MetaData(), sa.MetaData()
"""The tables that `hosts-db` moves to a second database, and the others."""
_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _table(name: str, group: sa.MetaData, *parts: Any) -> sa.Table:
    options: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
    # The id of a deleted row is never given again, so that whoever follows a table can go by its ids.
    has_id = parts[0].name == "id"
    return sa.Table(name, group, *parts, sqlite_autoincrement=has_id, **options)


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, _TEXT) for name in names]


def _numbers(*names: str, default: str | None = None) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.BigInteger, server_default=default) for name in names]


def _id() -> sa.Column[Any]:
    return sa.Column("id", _ID, primary_key=True)


def _further(*columns: sa.Column[Any]) -> tuple[sa.Column[Any], ...]:
    """Columns that OpenWebSpider lacks. They are added to a table that has all the others."""
    for column in columns:
        column.info[FURTHER] = True
    return columns


def _url_key() -> sa.Column[Any]:
    """A hash of the URL of the document that the row was read from."""
    return sa.Column("url_key", sa.BigInteger, index=True)


hostlist = _table(
    "hostlist",
    HOSTS,
    _id(),
    sa.Column("hostname", sa.String(255), nullable=False),
    sa.Column("port", sa.Integer, nullable=False, server_default="80"),
    sa.Column("status", sa.Integer, server_default=str(WAITING)),
    sa.Column("lastvisit", sa.DateTime),
    *_numbers("indexed_pages", "time_sec", "bytes_downloaded", "error_pages", "priority", default="0"),
    *_further(sa.Column("scheme", sa.String(5)), sa.Column("crawler_id", sa.Integer)),
    sa.UniqueConstraint("hostname", "port"),
    sa.Index("hostlist_waiting", "status", "priority"),
)
hostlist_extras = _table(
    "hostlist_extras",
    HOSTS,
    sa.Column("host_id", sa.BigInteger, primary_key=True, autoincrement=False),
    *_numbers("max_pages", "max_level", "max_seconds", "max_bytes"),
    # Unquoted, so that PostgreSQL finds it in a query that is written as for MySQL.
    sa.Column("max_HTTP_errors", sa.BigInteger, quote=False),
    *_texts("include_pages_regex", "exclude_pages_regex"),
)
crawler_act = _table(
    "crawler_act",
    HOSTS,
    sa.Column("crawler_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("act", sa.Integer, nullable=False, server_default=str(RUN)),
)
rels = _table(
    "rels",
    HOSTS,
    *_numbers("host_id"),
    *_texts("page"),
    *_numbers("linkedhost_id"),
    *_texts("linkedpage", "textlink"),
    *_further(_url_key()),
)
pages = _table(
    "pages",
    INDEX,
    _id(),
    sa.Column("host_id", sa.BigInteger, index=True),
    sa.Column("hostname", sa.String(255)),
    *_texts("page", "title", "anchor_text", "text", "cache"),
    sa.Column("html_md5", sa.String(32), index=True),
    sa.Column("level", sa.Integer),
    # 1 on average. Null until the run that found the page ends or is stopped.
    sa.Column("rank", sa.Double),
    sa.Column("date", sa.Date),
    sa.Column("time", sa.Time),
    *_further(
        # Headings, anchors and fields have a value to a line. `kind` is html, text or pdf.
        *_texts("url", "headings", "anchors", "fields"),
        sa.Column("kind", sa.String(4)),
        # Of title, text, headings, anchors and fields.
        sa.Column("digest", sa.String(32)),
        _url_key(),
    ),
    # With it, the full-text tables are compared without reading any text.
    sa.Index("ix_pages_digest", "id", "digest"),
)
images = _table(
    "images",
    INDEX,
    _id(),
    *_numbers("src_host_id"),
    *_texts("src_page"),
    *_numbers("image_host_id"),
    *_texts("image", "alt_text", "title_text"),
    *_further(*_texts("url", "src_url"), _url_key()),
)
mp3 = _table(
    "mp3",
    INDEX,
    _id(),
    *_numbers("host_id"),
    *_texts("filename"),
    *_numbers("mp3_size"),
    *_texts("mp3_artist", "mp3_title", "mp3_album", "mp3_genre"),
    *_numbers("mp3_duration"),
    *_further(*_texts("url", "fields"), _url_key()),
)
pdf = _table(
    "pdf",
    INDEX,
    _id(),
    *_numbers("host_id"),
    *_texts("filename"),
    *_numbers("pdf_size"),
    *_texts("pdf_text"),
    *_further(*_texts("url"), _url_key()),
)
claims = _table(
    "webant_claims",
    sa.MetaData(),
    sa.Column("part", sa.String(8), primary_key=True),
    sa.Column("url_key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("job", sa.BigInteger, primary_key=True, autoincrement=False),
    *_numbers("stamp", "size"),
)
"""In both databases: that a job has `size` rows of a document in the table `part`, and their hash."""
