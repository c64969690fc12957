"""Finds the packages, and lets scrapyd-deploy build its egg. All else is described in pyproject.toml."""

import sys
from compileall import compile_dir
from py_compile import PycInvalidationMode

from setuptools import find_packages, setup
from setuptools.command.install_lib import install_lib


class Compiled(install_lib):
    """Python reads no __pycache__ in a zipped egg, but does read a .pyc beside its source, if it is of its version."""

    def byte_compile(self, files):
        unchecked = PycInvalidationMode.UNCHECKED_HASH
        compile_dir(self.install_dir, quiet=1, legacy=True, invalidation_mode=unchecked, stripdir=self.install_dir)


setup(
    packages=[*find_packages(include=["webant", "webant.*"]), "webant.rules"],
    zip_safe=True,
    cmdclass={"install_lib": Compiled} if "bdist_egg" in sys.argv else {},
)
