import json

import pytest

from webant.drivers.grants import Grants
from webant.testing.targets import TargetContract


class TestJsonLines(TargetContract):
    def publish(self):
        return '<publish record="item" file="items.jsonl"/>'

    def read(self):
        return map(json.loads, (self.folder / "items.jsonl").read_bytes().splitlines())


class TestTables(TargetContract):
    @pytest.fixture(autouse=True)
    def _database(self, database):
        self.database = database

    def grants(self):
        return Grants(databases={"shop": self.database.url})

    def publish(self):
        return '<publish record="item" table="items" db="shop"/>'

    def read(self):
        names = ("id", "title", "stock", "price", "day")
        return [dict(zip(names, row, strict=True)) for row in self.database.sql("SELECT * FROM items")]
