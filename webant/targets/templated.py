"""The template target: any text, in a file for each record or in one for all."""

from collections.abc import Sequence
from contextlib import closing
from typing import ClassVar

from webant.errors import Mistake, Unreadable
from webant.language.file_names import FileName
from webant.language.file_templates import compile_file, general_values, is_per_record, template_of
from webant.language.records import record_kinds
from webant.language.shapes import shape_of
from webant.reasons import Reason
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.folder import OutputFolder, writing
from webant.targets.many_files import ManyFiles
from webant.targets.one_file import OneFile
from webant.targets.rich import marks_of, with_marks
from webant.values.codec import Value


class TemplateTarget:
    """Any text: one file for all records, or one for each."""

    live: ClassVar[bool] = False

    def __init__(self, destination: Destination) -> None:
        publish, rule = destination.publish, destination.rule
        template, shape = template_of(publish, rule), shape_of(publish, record_kinds(rule, []))
        assert template is not None
        assert shape is not None
        name, text = FileName(destination.name), compile_file(template, destination.name, rule)
        names = general_values(rule, destination.grants.names)
        self._marks = marks_of(publish, rule)
        self._files: OneFile | ManyFiles
        self.many_files: ManyFiles | None = None
        if is_per_record(name, {*shape.in_sight, *shape.kind.members}, rule):
            self._files = self.many_files = ManyFiles(destination, name, text, names)
            self.location = str(destination.folder / destination.name)
        else:
            try:
                only = name.fill(names)
            except Unreadable as error:
                raise Mistake(Reason("common.at_line", file=rule.file, line=publish.line, reason=error)) from None
            self._files = OneFile(OutputFolder(destination), only, text, names)
            self.location = str(destination.folder / only)

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        with writing(self.location):
            return self._files.write([(row, with_marks(row.names, self._marks)) for row in rows])

    def remove(self, keys: Sequence[dict[str, Value]]) -> None:
        """A row that is not offered is gone."""

    def finish(self) -> None:
        with writing(self.location), closing(self._files):
            self._files.finish()

    def close(self) -> None:
        self._files.close()
