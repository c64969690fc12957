import json

from webant.testing.targets import TargetContract


class TestJsonLines(TargetContract):
    def publish(self):
        return '<publish record="item" file="items.jsonl"/>'

    def read(self):
        return map(json.loads, (self.folder / "items.jsonl").read_bytes().splitlines())
