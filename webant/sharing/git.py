"""One commit of a git repository. Nothing is checked out, so no hook, filter, link or submodule comes into play."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from webant.drivers import processes
from webant.errors import Mistake, quoted
from webant.job.inputs.rule_download import login_in, without_credentials, without_login
from webant.reasons import Reason
from webant.sharing.trees import LARGEST, MOST_FILES, Tree

SECONDS = 120
LARGEST_FETCH = 3 * LARGEST
SCP_LIKE = re.compile(r"(?:\w[\w.-]*@\w[\w.-]*|\w[\w-]*(?:\.[\w-]+)+):(?![-:]|//)[^\s@]+")
_SSH = re.compile(r"ssh://(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[\da-f:]+])(?::\d+)?/\S+")
_REF = re.compile(r"\w[\w./+@-]*")
_KEPT = (
    "GIT_SSH",
    "GIT_SSL_CA",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYS",
)
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "LC_ALL": "C"}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "credential.interactive=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "http.sslVerify=true",
    "maintenance.auto=false",
)
_FROM_ENVIRONMENT = '!f() { printf "username=%s\\npassword=%s\\n" "$WEBANT_GIT_USER" "$WEBANT_GIT_PASSWORD"; }; f'


class _NotShallow(Mistake):
    """A plain web server can only hand out the whole history."""


def address_of(given: str) -> str:
    """What git is given, and what is stored: without credentials. Raises Mistake for any other kind of address."""
    if given.lower().startswith("https://"):
        return f"https{without_credentials(given)[5:]}"
    if given.startswith("ssh://"):
        # An ssh user is a part of the address, and ssh takes no password from one.
        user = (login_in(given) or ("",))[0]
        given = without_login(given).replace("://", f"://{user}@" if user else "://", 1)
    if not (_SSH.fullmatch(given) or SCP_LIKE.fullmatch(given) or Path(given).is_absolute()):
        raise Mistake(Reason("sharing.not_git_address"))
    return given


@contextmanager
def commit_tree(given: str, ref: str | None) -> Iterator[tuple[Tree, str]]:
    """The files at a branch, tag or commit, and that commit's id. Raises Mistake."""
    address = address_of(given)
    if ref is not None and (not _REF.fullmatch(ref) or ".." in ref):
        raise Mistake(Reason("sharing.not_ref", ref=quoted(ref)))
    if not shutil.which("git"):
        raise Mistake(Reason("sharing.no_git", address=address))
    with TemporaryDirectory(prefix="webant-", ignore_cleanup_errors=True) as folder:
        git = _Git(Path(folder), address, login_in(given) if address.startswith("https://") else None)
        git.run("init", "--bare", "--template=", ".")
        fetch = ("--quiet", "--no-tags", "--no-recurse-submodules", "--", address, ref or "HEAD")
        try:
            git.run("fetch", "--depth=1", *fetch)
        except _NotShallow:
            git.run("fetch", *fetch)
        commit = git.run("rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()
        listing = git.run("ls-tree", "-r", "-z", "--long", commit)
        if listing.count(b"\0") > MOST_FILES:
            raise Mistake(Reason("sharing.repository_too_many_files", address=address, most_files=MOST_FILES))
        sizes: dict[str, int | None] = {}
        blobs = {}
        for line in listing.decode(errors="surrogateescape").split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, _, blobs[path], size = about.split()
            sizes[path] = int(size) if mode.startswith("100") and size.isdigit() else None

        def read(paths: Sequence[str]) -> list[bytes]:
            asked = "".join(f"{blobs[path]}\n" for path in paths)
            answer, contents, end = git.run("cat-file", "--batch", stdin=asked), [], 0
            for path in paths:
                start = answer.index(b"\n", end) + 1
                end = start + (sizes[path] or 0) + 1
                contents.append(answer[start : end - 1])
            return contents

        yield Tree(address, sizes, read), commit


class _Git:
    """Runs git in a folder of its own, without a terminal, and within limits of time and disk."""

    def __init__(self, folder: Path, address: str, login: tuple[str, str] | None) -> None:
        self._folder, self._address, self._settings = folder, address, list(_SETTINGS)
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(_KEPT)}
        # The user's own settings may lead an https address to ssh.
        protocols = "file" if Path(address).is_absolute() else "https:ssh"
        self._environment = inherited | _ENVIRONMENT | {"GIT_ALLOW_PROTOCOL": protocols}
        if authorities := os.environ.get("SSL_CERT_FILE"):
            self._environment.setdefault("GIT_SSL_CAINFO", str(Path(authorities).absolute()))
        if login:
            if not "".join(login).isprintable():
                raise Mistake(Reason("sharing.control_in_login", address=address))
            # So it is in no process's arguments, goes to this host alone, and no helper of the user's stores it.
            origin = "/".join(address.split("/")[:3])
            self._settings += ["credential.helper=", f"credential.{origin}.helper={_FROM_ENVIRONMENT}"]
            self._environment |= {"WEBANT_GIT_USER": login[0], "WEBANT_GIT_PASSWORD": login[1]}

    def run(self, *arguments: str, stdin: str = "") -> bytes:
        given, out, errors = (self._folder / name for name in ("stdin", "stdout", "stderr"))
        given.write_bytes(stdin.encode())
        command = ["git", *(word for setting in self._settings for word in ("-c", setting)), *arguments]
        with given.open("rb") as zero, out.open("wb") as one, errors.open("wb") as two:
            process = processes.start(
                *command, stdin=zero, stdout=one, stderr=two, cwd=self._folder, env=self._environment
            )
        try:
            self._wait(process)
        finally:
            processes.kill(process)
        if process.returncode:
            with errors.open("rb") as file:
                said = file.read(10_000)
            error = _NotShallow if b"does not support shallow" in said else Mistake
            raise error(Reason("sharing.git_failed", address=self._address, reason=_reason(said)))
        return out.read_bytes()

    def _wait(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + SECONDS
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            if process.returncode is None and time.monotonic() > deadline:
                raise Mistake(Reason("sharing.git_too_slow", address=self._address, seconds=SECONDS))
            # git renames files as it goes.
            with suppress(FileNotFoundError):
                if sum(file.stat().st_size for file in self._folder.rglob("*")) > LARGEST_FETCH:
                    raise Mistake(
                        Reason("sharing.repository_too_large", address=self._address, largest_fetch=LARGEST_FETCH)
                    )


def _reason(errors: bytes) -> str:
    """In one line, and without what the server has to say."""
    lines = [line for line in errors.decode(errors="replace").splitlines() if line and not line.startswith("remote:")]
    said = " ".join(" ".join(line.removeprefix("fatal: ") for line in lines[:2]).split())[:300]
    if re.search("could not read (?:Username|Password)|Authentication failed", said):
        return Reason("sharing.git_needs_login")
    if "find remote ref" in said:
        return (
            Reason("sharing.unknown_ref", said=said) if "ref HEAD" not in said else Reason("sharing.empty_repository")
        )
    return said
