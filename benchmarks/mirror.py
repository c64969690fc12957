"""Times the mirror of a folder of pages beside wget: python -m benchmarks.mirror [FOLDER].

The folder is served on loopback. Its stop-list keeps webant, as wget is kept by default, from any other host.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import cost_of
from benchmarks.shop import served

RULE = Path(__file__).parent.parent / "rules/mirror.xml"
ONLY_LOOPBACK = r'<stop regex="^(?!http://127\.0\.0\.1:)"/><start '


def timed(label: str, folder: Path, *command: object) -> None:
    # wget exits with 8 if a link is dead.
    print(f"{label:24}{cost_of(folder, *command, codes=(0, 8))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "docs").symlink_to(Path(sys.argv[1] if sys.argv[1:] else "/usr/share/doc/python3.11/html").resolve())
        (work / "mirror.xml").write_text(RULE.read_text().replace("<start ", ONLY_LOOPBACK))
        with served(work) as site:
            run = ("webant", "run", "mirror.xml", f"site={site}docs/")
            timed("wget -mk", work, "wget", "-qmk", "-np", "-P", "plain", f"{site}docs/")
            timed("wget -mk -p -E", work, "wget", "-qmkpE", "-np", "-P", "whole", f"{site}docs/")
            timed("webant", work, *run)
            timed("webant, unchanged", work, *run)
            timed("webant with WARC", work, *run, "warc=true", "--out", "archive")
