"""Times a PDF's text through MediaReader against pdfminer.six alone.

Usage: python -m benchmarks.pdf [FILE]. Without a file it makes one. Exits 1 if the goal is missed.
"""

import asyncio
import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from pdfminer.high_level import extract_text

from tests.support.samples import pdf
from webant.media.reader import MediaReader

TIMES_PDFMINER = 20
PAGES = 100


def generated() -> bytes:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5000)]
    return pdf(["\n".join(" ".join(chance.choices(words, k=13)) for _ in range(60)) for _ in range(PAGES)])


async def through_reader(path: Path) -> tuple[list[float], str]:
    """The seconds of four reads, of which the first also starts the worker, and the text."""
    times = []
    with closing(MediaReader()) as reader:
        for _ in range(4):
            began = time.perf_counter()
            media = await reader.read(path, "pdf", None)
            times.append(time.perf_counter() - began)
    if "text" not in media.values:
        sys.exit(media.fault)
    return times, media.values["text"]


def main(path: Path) -> int:
    (first, *later), text = asyncio.run(through_reader(path))
    began = time.perf_counter()
    theirs = extract_text(path)
    alone, ours = time.perf_counter() - began, sorted(later)[1]
    print(f"pdfminer.six  {alone:6.2f} s  {len(''.join(theirs.split())):,} characters")
    print(f"MediaReader   {ours:6.2f} s  {len(''.join(text.split())):,} characters ({first:.2f} s with a new worker)")
    print(f"{alone / ours:.1f} times as fast; the goal is {TIMES_PDFMINER}")
    return int(alone / ours < TIMES_PDFMINER)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "made.pdf")
        if len(sys.argv) < 2:
            made.write_bytes(generated())
        sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else made))
