"""Makes the target of a <publish> from what the operator has granted."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from hashlib import md5
from pathlib import Path
from typing import TYPE_CHECKING

from webant.drivers.grants import Grants
from webant.drivers.options import bind_options
from webant.drivers.registry import load_driver
from webant.errors import Mistake, Trouble
from webant.language.file_templates import receiver_params
from webant.language.model import Publish, Rule
from webant.language.records import RecordKind
from webant.language.shapes import RowShape, fixed_key, names_in, shape_of
from webant.language.templates import look_up
from webant.reasons import Reason
from webant.targets.driver import Destination
from webant.values.codec import to_json
from webant.values.databases import place_of, sqlite_path, without_password

if TYPE_CHECKING:
    from webant.targets.lookups import Lookups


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


def published_name(destination: Destination, shape: RowShape, location: str) -> str:
    """The same from run to run for as long as a key means the same row, whatever the password."""
    publish, url = destination.publish, destination.database
    place: object = place_of(url)
    if not publish.traits.in_tables:
        place = location.replace(str(destination.job), "")
    elif (path := sqlite_path(url)) is not None:
        # The job's own database is the same one wherever the folder is moved to.
        place = "" if url.endswith(str(destination.job / "data.db")) else f"sqlite:///{Path(path).resolve()}"
    name: list[object] = [publish.driver, publish.destination, place, shape.kind.typed_key]
    if not publish.traits.in_tables:
        name.append(publish.record)
    # Keys that hold a param are other keys under other params, and must not make the earlier rows left over.
    used = {one for column in publish.columns if column.name in publish.key for one in names_in(column)}
    name += [look_up(destination.grants.names, one) for one in sorted(used - shape.in_sight.keys())]
    name += fixed_key(publish).values()
    if publish.traits.at_url:
        name.append(receiver_params(publish, destination.rule, destination.grants.names))
    return md5(to_json(name)).hexdigest()


def table_place(destination: Destination) -> object:
    """Equal for one table, whichever param or option names its database."""
    path = sqlite_path(destination.database)
    return place_of(destination.database) if path is None else Path(path).resolve(), destination.name.lower()


def lookups_for(destination: Destination, *, is_dry: bool) -> "Lookups | None":
    if not any(column.query for column in destination.publish.columns):
        return None
    from webant.targets.lookups import Lookups

    tables = [one.destination for one in destination.rule.publishes if one.traits.in_tables]
    return Lookups(destination.database, tables if is_dry else ())


def check_lookups(destination: Destination) -> None:
    """Raises Mistake for a query that the database will not run."""
    if lookups := lookups_for(destination, is_dry=True):
        with closing(lookups):
            for column in destination.publish.columns:
                if column.query:
                    lookups.check(column)


def without_secrets(destination: Destination, text: str) -> str:
    """A plug-in may well quote what it was given."""
    if not destination.publish.is_plug_in:
        return text
    for url in (destination.database, *destination.grants.databases.values()):
        text = text.replace(url, without_password(url))
    for secret in filter(None, destination.grants.secrets.values()):
        text = text.replace(secret, "[secret]")
    return text


def safe_reason(destination: Destination, said: object) -> Reason:
    """From what a target has said or raised, which may be plain text."""
    return Reason.of(said).with_texts(partial(without_secrets, destination))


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
            error
            if is_meant
            else Reason("publish.driver_failed", driver=publish.driver, type=type(error).__name__, error=error)
        )
        kind = Mistake if is_opening and isinstance(error, Mistake) else Trouble
        raise kind(safe_reason(destination, said)) from None
