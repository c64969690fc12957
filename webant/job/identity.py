"""What makes two records the same."""

from collections import Counter
from collections.abc import Iterable, Mapping
from hashlib import md5

from webant.errors import Unreadable
from webant.extraction.results import Extracted, Found
from webant.language.shapes import KEYLESS
from webant.store.visits import Outcome, Version
from webant.values.codec import Value, identity_of, is_empty, to_json


def digests(records: Iterable[Found], *, is_one_page: bool = True) -> list[tuple[bytes, bytes]]:
    """The MD5 and the JSON of each of one page's records. Equal ones without a key are told apart by their number."""
    equals: Counter[bytes] = Counter()
    found = []
    for record in records:
        data = to_json(record.fields)
        digest = md5(to_json([record.name, record.key]) + data).digest()
        if record.key is None and is_one_page:
            equals[digest] += 1
            if equals[digest] > 1:
                digest = md5(digest + str(equals[digest]).encode()).digest()
        found.append((digest, data))
    return found


def take_records(extracted: Extracted, outcome: Outcome) -> int:
    """Put the records in the outcome as they are, and say how many. The store drops the duplicates."""
    found = digests(extracted.records, is_one_page=not extracted.is_many_documents)
    for record, (digest, data) in zip(extracted.records, found, strict=True):
        outcome.versions.append(_version(record, digest, record.key, data))
        outcome.sightings.append(digest)
    return len(found)


def _version(record: Found, digest: bytes, key: Mapping[str, Value] | None, data: bytes) -> Version:
    return Version(digest, record.name, identity_of(key or {KEYLESS: digest.hex()}), md5(data).digest(), data)


def version_of(record: Found, digest: bytes, fields: Mapping[str, Value]) -> Version:
    """`fields` is what the pipelines made of the record. Raises Unreadable if that cannot be published."""
    key = {name: fields.get(name, value) for name, value in (record.key or {}).items()}
    if any(map(is_empty, key.values())):
        raise Unreadable("a pipeline emptied its key")
    try:
        data = to_json(fields)
    except TypeError as error:
        raise Unreadable(f"a pipeline gave it a value that cannot be published: {error}") from error
    return _version(record, digest, key, data)
