"""Writes the user's own rules and packs."""

import os
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from webant.errors import Mistake, Trouble
from webant.job.inputs.rule_folders import folder_for_new_rules
from webant.language.file_names import folded
from webant.reasons import Reason
from webant.sharing.names import NameTaken, check_name
from webant.sharing.packs import is_own_pack, pack
from webant.sharing.proof import Proof, prove
from webant.sharing.receipts import ENDING
from webant.sharing.rule_files import holding
from webant.sharing.rule_list import Listed, checked, list_rules
from webant.sharing.trees import LARGEST, PAGES, Bundle, read_most
from webant.targets.atomic import Replacement


def save_bundle(bundle: Bundle, name: str) -> Path:
    """Keep a new rule, sound or not, with its saved pages, where it runs by `name`. Raises Mistake or Trouble."""
    check_name(name)
    folder = folder_for_new_rules()
    if taken := next((one for one in list_rules() if folded(one.name) == folded(name)), None):
        raise NameTaken(Reason("sharing.name_taken", name=name, file=taken.file))
    file, pages = folder / f"{name}.xml", folder / (name + PAGES)
    with holding(folder):
        if in_the_way := next(filter(Path.exists, [file, pages] if bundle.pages else [file]), None):
            raise NameTaken(Reason("sharing.in_the_way", path=in_the_way))
        # The rule comes last, so that it is never there without its pages.
        write_files(folder, dict(reversed(bundle.files(name).items())))
    return file


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """While `holding`. Each is replaced whole, and keeps its permissions."""
    for path, data in files.items():
        with Replacement(folder / path) as replacement:
            replacement.file.write(data)


def rewrite(file: Path, source: bytes) -> None:
    """While `holding`. A link stays a link, and the file that it leads to is changed."""
    real = file.resolve()
    if real.exists() and not os.access(real, os.W_OK):
        raise Trouble(Reason("sharing.read_only", real=real))
    write_files(real.parent, {real.name: source})


def set_aside(file: Path, source: bytes) -> Path:
    """While `holding`. Keep another version beside a rule, under a name that no file and no rule has."""
    names = (file.with_name(f"{file.name}.{number}.bak") for number in count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    write_files(aside.parent, {aside.name: source})
    if file.exists():
        shutil.copymode(file, aside)
    return aside


def discard(listed: Listed, into: Path) -> Path:
    """Move the files of a user's or installed rule to a new folder under `into`. Raises Trouble."""
    folder = Path(str(listed.folder))
    with holding(folder):
        into.mkdir(exist_ok=True)
        kept = Path(mkdtemp(prefix=f"{listed.name}-", dir=into))
        for ending in (".xml", PAGES, ENDING):
            if os.path.lexists(path := folder / (listed.name + ending)):
                shutil.move(path, kept)
    return kept


def packed(listed: Listed) -> tuple[bytes, Proof]:
    """The pack of a sound rule, and how it does on its saved pages. Raises Mistake."""
    bundle = listed.bundle()
    rule = checked(bundle.source, str(listed.file))
    check_name(rule.name)
    return pack(rule.name, bundle), prove(rule, bundle)


def write_pack(data: bytes, file: Path) -> None:
    """It replaces an earlier pack, and no other file. Raises Mistake or Trouble."""
    if file.exists() and not (file.is_file() and is_own_pack(read_most(file, LARGEST))):
        raise Mistake(Reason("sharing.not_a_pack", file=file))
    try:
        with Replacement(file) as replacement:
            replacement.file.write(data)
    except OSError as error:
        raise Trouble(Reason("sharing.cannot_write", file=file, error=error.strerror)) from error
