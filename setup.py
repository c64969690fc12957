"""scrapyd-deploy builds its egg with this file. The package is described in pyproject.toml."""

import sys

from setuptools import setup

# Python reads no __pycache__ from a zipped egg, so none is made.
sys.dont_write_bytecode = True
setup(zip_safe=True)
