"""MultiWOZ's dialogues with a hotel, with the 2.2 labels (Zang et al. 2020) that PEARL's paper uses."""

from collections.abc import Mapping

from ...core.reading import File
from ..model import Dataset, Dialogue
from .cached import Downloaded
from .hotels import assemble
from .schema_guided import Record


class MultiWOZ22(Downloaded):
    name = "multiwoz-h-2.2"
    tasks = ("extract",)

    def parse(self, files: Mapping[str, File]) -> Dataset:
        validation, test = (
            [dialogue for name, file in files.items() if name.startswith(folder) for dialogue in read(file)]
            for folder in ("dev/", "test/")
        )
        return assemble(self.name, validation, test, files["hotel_db.json"], ())


def read(file: File) -> list[Dialogue]:
    return [record.dialogue(record.states("hotel")) for record in file.json(list[Record]) if "hotel" in record.services]
