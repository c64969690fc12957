"""What makes two records the same."""

from collections import Counter
from collections.abc import Mapping
from hashlib import md5

from webant.errors import Unreadable
from webant.extraction.results import Extracted, Found
from webant.language.shapes import KEYLESS
from webant.reasons import Reason
from webant.store.visits import Version
from webant.values.codec import Value, identity_of, is_empty, pack, to_json


def versions_of(extracted: Extracted) -> list[Version]:
    """One page's records as they would be stored. Equal ones without a key are told apart by their number.

    Those among a source's rows get their numbers when the run has all its rows.
    """
    equals: Counter[bytes] = Counter()
    found = []
    for record in extracted.records:
        data = to_json(record.fields)
        digest = digest_of(record, data)
        if record.key is None and not extracted.is_many_documents:
            equals[digest] += 1
            digest = numbered(digest, equals[digest])
        found.append(_version(record, digest, record.key, data))
    return found


def digest_of(record: Found, data: bytes) -> bytes:
    return md5(to_json([record.name, record.key]) + data).digest()


def numbered(digest: bytes, number: int) -> bytes:
    return md5(digest + str(number).encode()).digest() if number > 1 else digest


def keyless_identity(digest: bytes) -> str:
    return identity_of({KEYLESS: digest.hex()})


def version_of(record: Found, digest: bytes, fields: Mapping[str, Value]) -> Version:
    """`fields` is what the pipelines made of the record. Raises Unreadable if that cannot be published."""
    key = {name: fields.get(name, value) for name, value in (record.key or {}).items()}
    if any(map(is_empty, key.values())):
        raise Unreadable(Reason("page.key_emptied"))
    try:
        data = to_json(fields)
    except TypeError as error:
        raise Unreadable(Reason("page.unpublishable_value", error=error)) from error
    return _version(record, digest, key, data)


def _version(record: Found, digest: bytes, key: Mapping[str, Value] | None, data: bytes) -> Version:
    identity = identity_of(key) if key else keyless_identity(digest)
    parts = pack(record.parts) if record.parts else None
    return Version(digest, record.name, identity, md5(data).digest(), data, parts)
