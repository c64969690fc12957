"""Turns the addresses that a field has read into those of local copies."""

from webant.errors import quoted
from webant.extraction.documents import UNSTATED
from webant.extraction.fields import Sheet
from webant.extraction.images import files_in, with_copies
from webant.extraction.marks import marked_links
from webant.extraction.needs import DownloadPlace, Lack, Need, Reading, Saved
from webant.extraction.results import Ask, Problem
from webant.language.model import Field
from webant.reasons import Reason
from webant.values.codec import Value, text_of

OWN_FOLDER = "files"
MOST_TO_A_FIELD = 2000
_AT_ONCE = 16


def with_downloads(field: Field, value: Value, sheet: Sheet, problems: list[Problem]) -> Reading[Value]:
    """A file that cannot be had is null, and an image or attachment keeps its address. Both are added to `problems`."""
    texts = [one for one in (value if isinstance(value, list) else [value]) if one and one != field.default]
    is_file = field.localize is None
    addresses = dict.fromkeys(texts, False) if is_file else {}
    for text in () if is_file else texts:
        addresses |= files_in(text, field.reading)
    names = yield from _download(field, addresses, sheet, problems)
    if field.localize is None:
        prefix = "" if field.folder else f"{OWN_FOLDER}/"
    else:
        prefix = text_of(field.localize.value(sheet.names)).removesuffix("/") + "/"
    copies = {address: prefix + name if name else address for address, name in names.items()}

    def local(one: Value) -> Value:
        if not one or one == field.default:
            return one
        return copies.get(one) if is_file else with_copies(one, field.reading, copies)

    return [local(one) for one in value] if isinstance(value, list) else local(value)


def _download(
    field: Field, addresses: dict[str, bool], sheet: Sheet, problems: list[Problem]
) -> Reading[dict[str, str | None]]:
    """`addresses` says of each whether it must be an image."""
    document = sheet.document

    def report(kind: str, url: str, why: Reason) -> None:
        problems.append(Problem(kind, url, field.line, Reason("extraction.in_field", field=field.name, reason=why)))

    needs: list[tuple[str, Need]] = []
    for address, is_image in addresses.items():
        url = document.link(address)
        if url and len(needs) < MOST_TO_A_FIELD:
            ask = Ask(url, may_act=field.may_act, is_marked=field.is_signed_in and url in marked_links(document))
            place = DownloadPlace(field.folder or "", is_image)
            needs.append((address, Need(ask, document.url, UNSTATED, field.line, place)))
        else:
            code = "extraction.too_many_downloads" if url else "extraction.not_downloadable"
            report("unsaved", document.url, Reason(code, address=quoted(address), limit=MOST_TO_A_FIELD))
    names = {}
    for first in range(0, len(needs), _AT_ONCE):
        some = needs[first : first + _AT_ONCE]
        for (address, need), answer in zip(some, (yield [need for _, need in some]), strict=True):
            if isinstance(answer, Saved):
                names[address] = answer.name
            elif isinstance(answer, Lack):
                report(answer.kind, need.ask.url, answer.reason)
    return names
