"""Where rules come from: a file, a folder, an https URL or a git repository."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from webant.errors import Mistake, quoted
from webant.job.inputs.rule_download import NotServed, download, without_credentials
from webant.job.inputs.rule_loader import ZIP_MARK, is_url
from webant.reasons import Reason
from webant.sharing.git import SCP_LIKE, address_of, commit_tree
from webant.sharing.names import name_in
from webant.sharing.packs import pack_tree
from webant.sharing.trees import LARGEST, Tree, folder_tree, read_most


@dataclass(frozen=True)
class Origin:
    kind: Literal["file", "folder", "https", "git", "upload"]
    location: str
    """An absolute path, or a URL without credentials. An upload has only the name of its file."""
    ref: str | None = None
    """As it was asked for. None is the repository's default branch."""
    commit: str | None = None

    @property
    def described(self) -> Reason:
        told = Reason("sharing.at_ref", origin=self.location, ref=self.ref) if self.ref else Reason.of(self.location)
        if self.commit:
            return Reason("sharing.at_commit", origin=told, commit=self.commit[:12])
        return Reason("sharing.uploaded", origin=told) if self.kind == "upload" else told

    def __str__(self) -> str:
        return self.described


@dataclass(frozen=True)
class Supply:
    """What was found at an origin."""

    origin: Origin
    tree: Tree


def uploaded(data: bytes, file_name: str) -> Supply:
    """For the bytes of a pack or of a rule."""
    return Supply(Origin("upload", file_name), _tree_of(data, file_name, file_name))


@contextmanager
def fetched(given: str, ref: str | None = None, *, is_git: bool = False) -> Iterator[Supply]:
    """`given` is a path or an address, and may hold credentials. A `ref` makes it a repository. Raises Mistake."""
    is_git = is_git or ref is not None
    if given.startswith("file://"):
        given = url2pathname(urlsplit(given).path)
    if is_url(given) and not (is_git or without_credentials(given).rstrip("/").endswith(".git")):
        supply = _downloaded(given)
    elif "://" in given or (SCP_LIKE.fullmatch(given) and not Path(given).exists()):
        supply = None
    else:
        supply, given = _local(given, is_git), str(Path(given).absolute())
    with ExitStack() as stack:
        if supply is None:
            given = given.removeprefix("git+")
            tree, commit = stack.enter_context(commit_tree(given, ref))
            supply = Supply(Origin("git", address_of(given), ref, commit), tree)
        yield supply


class Fetcher(ExitStack):
    """Fetches each source once, however many rules have come from it. Its supplies last until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[tuple[str, str | None], Supply | Mistake] = {}

    def supply(self, given: str, ref: str | None, *, is_git: bool) -> Supply:
        if (given, ref) not in self._known:
            try:
                self._known[given, ref] = self.enter_context(fetched(given, ref, is_git=is_git))
            except Mistake as mistake:
                self._known[given, ref] = mistake
        if isinstance(found := self._known[given, ref], Mistake):
            raise found
        return found


def _downloaded(url: str) -> Supply | None:
    """None for what may be a repository, whose address shows a web page, or nothing."""
    shown = without_credentials(url)
    file_name = unquote(shown.partition("?")[0].rpartition("/")[2])
    names_a_file = "?" in url or file_name.lower().endswith((".xml", ".zip"))
    try:
        data = download(url, LARGEST)
    except NotServed:
        if names_a_file:
            raise
        return None
    if data.startswith(ZIP_MARK) or name_in(data[:100_000]) is not None:
        return Supply(Origin("https", shown), _tree_of(data, shown, file_name))
    if names_a_file:
        raise Mistake(Reason("sharing.neither_rule_nor_pack", shown=shown))
    return None


def _local(given: str, is_git: bool) -> Supply | None:
    """None for a repository."""
    path = Path(given)
    try:
        if given and path.is_dir():
            if (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir()):
                return None
            if not is_git:
                return Supply(Origin("folder", str(path.resolve())), folder_tree(path))
        elif not path.is_file():
            shown = quoted(re.sub(r"[^/]*@", "", given))
            raise Mistake(Reason("sharing.no_such_source", shown=shown))
        if is_git:
            raise Mistake(Reason("sharing.not_repository", path=path))
        origin = Origin("file", str(path.parent.resolve() / path.name))
        if read_most(path, len(ZIP_MARK)) == ZIP_MARK or path.suffix.lower() == ".zip":
            return Supply(origin, pack_tree(read_most(path, LARGEST + 1), given))
        return Supply(origin, folder_tree(path.parent, path.name))
    except OSError as error:
        raise Mistake(Reason("sharing.cannot_read", file=quoted(error.filename), error=error.strerror)) from error


def _tree_of(data: bytes, name: str, file_name: str) -> Tree:
    if data.startswith(ZIP_MARK):
        return pack_tree(data, name)
    only = file_name if re.fullmatch(r"[\w.-]+\.xml", file_name) else "rule.xml"
    return Tree(name, {}, lambda paths: [data for _ in paths], only)
