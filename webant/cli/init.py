import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from webant.errors import Mistake
from webant.reasons import Reason

_FILES = {
    "scrapy.cfg": """[settings]
default = collector.settings

# The scrapyd server for scrapyd-deploy and webant send. Add others as [deploy:NAME].
[deploy]
url = http://127.0.0.1:6800/
project = PROJECT
""",
    "setup.py": '''"""What scrapyd-deploy sends to a node: the code in collector/, and the XML files in rules/."""

from setuptools import find_packages, setup

setup(
    name="collector",
    version="1.0",
    packages=[*find_packages(include=["collector", "collector.*"]), "collector.rules"],
    package_dir={"collector.rules": "rules"},
    package_data={"collector.rules": ["*.xml"]},
    entry_points={"scrapy": ["settings = collector.settings"], "webant.rules": ["collector = collector"]},
    zip_safe=True,
)
''',
    ".gitignore": "__pycache__/\nout/\n*.env\nrules/.lock\nbuild/\n*.egg-info/\n",
    "collector/__init__.py": "",
    "collector/settings.py": '''"""Scrapy settings. Both `webant run` and `scrapy crawl rule` read them."""

from webant.settings import *  # noqa: F403

# A pipeline of your own sees each record before it is published:
# ITEM_PIPELINES = {"collector.pipelines.MyPipeline": 300}
''',
}
_SCHEMA = ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="../webant.xsd"'


def init(folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to make it.")] = Path()) -> None:
    """Make a project folder with an example rule."""

    from webant.language.xsd import schema

    example = files("webant.rules").joinpath("teas.xml").read_text(encoding="utf-8")
    # Two projects of one name would replace each other on a node.
    project = re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "collector"
    contents = _FILES | {
        "scrapy.cfg": _FILES["scrapy.cfg"].replace("PROJECT", project),
        "webant.xsd": schema(),
        "rules/teas.xml": example.replace('name="teas">', f'name="teas"\n     {_SCHEMA}>', 1),
    }
    if not (folder / "rules" / "teas.xml").exists():
        saved = files("webant.rules").joinpath("teas.pages").iterdir()
        contents |= {f"rules/teas.pages/{file.name}": file.read_text(encoding="utf-8") for file in saved}
    if (folder / "scrapy.cfg").exists():
        raise Mistake(Reason("cli.project_exists", folder=folder / "scrapy.cfg"))
    try:
        for name, text in contents.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Mistake(Reason("cli.folder_not_made", filename=error.filename, error=error.strerror)) from error
    print(f"Made a project in {folder.resolve()}. Your rules go in its rules folder. To run the example:")
    if folder != Path():
        print(f"  cd {folder}")
    print("  webant demo --serve      (leave it running, and go on in a second terminal)")
    print("  webant run teas site=http://127.0.0.1:8808/")
