"""Rules, zip files and repositories, as a stranger would hand them over."""

import io
import subprocess
import warnings
import zipfile

from tests.support.rules import rule, write


def named(
    name="news", about='<about author="Example" license="CC0-1.0" revision="1">Notices.</about>', more="", **parts
):
    return rule(more=about + more, **parts).replace('name="test"', f'name="{name}"')


def zipped(*entries, method=zipfile.ZIP_DEFLATED):
    """Each entry is a name or a ZipInfo, and its content."""
    data = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(data, "w", method) as archive:
        for entry in entries:
            archive.writestr(*entry)
    return data.getvalue()


def git(folder, *arguments):
    identity = ("-c", "user.name=Example", "-c", "user.email=rules@example.org", "-c", "core.hooksPath=/dev/null")
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def committed(folder, files):
    """Commit these files, in a repository that is made if need be, and give the commit's id."""
    write(folder, files)
    git(folder, "init", "-qb", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change the rules")
    return git(folder, "rev-parse", "HEAD")


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
