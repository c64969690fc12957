"""Makes the target of a <publish> from what the operator has granted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webant.drivers.grants import Grants
from webant.drivers.options import bind_options
from webant.drivers.registry import load_driver
from webant.errors import Mistake, Trouble
from webant.language.model import Publish, Rule
from webant.language.records import RecordKind
from webant.language.shapes import shape_of
from webant.targets.driver import Destination
from webant.values.databases import without_password


def destination_of(
    publish: Publish, rule: Rule, kinds: dict[str, RecordKind], job: Path, database: str, grants: Grants
) -> Destination:
    """`database` is the job's own. Raises Mistake if the driver or an option cannot be right."""
    shape = shape_of(publish, kinds)
    assert shape is not None
    folder = grants.folders[publish.folder] if publish.folder else job
    database = grants.databases[publish.database] if publish.database else database
    options = bind_options(load_driver("target", publish.driver), publish.options, grants)
    return Destination(publish.destination, shape.kind, folder, database, publish, rule, grants, job, options)


def without_secrets(text: str, destination: Destination) -> str:
    """A plug-in may well quote what it was given."""
    for url in (destination.database, *destination.grants.databases.values()):
        text = text.replace(url, without_password(url))
    for secret in filter(None, destination.grants.secrets.values()):
        text = text.replace(secret, "[secret]")
    return text


@contextmanager
def guarded(destination: Destination, *, is_opening: bool = False) -> Iterator[None]:
    """Whatever a plug-in raises inside becomes Trouble, but for a Mistake that shows before the crawl."""
    publish = destination.publish
    try:
        yield
    except Exception as error:
        if not publish.is_plug_in:
            raise
        is_meant = isinstance(error, Mistake | Trouble)
        said = (
            str(error) if is_meant else f'the target driver "{publish.driver}" failed: {type(error).__name__}: {error}'
        )
        kind = Mistake if is_opening and isinstance(error, Mistake) else Trouble
        raise kind(without_secrets(said, destination)) from None
