"""MultiWOZ's dialogues with a hotel goal, with the corrected 2.4 labels (Ye et al. 2022) for the test split."""

from collections.abc import Mapping
from dataclasses import replace

from ...core.errors import InputError
from ...core.reading import File
from ..filters import Filter, Preferences, expand
from ..model import Dataset
from .multiwoz import BOOKING_SLOTS, MultiWOZ

_State = dict[str, dict[str, str]]
"""Values by domain and slot."""

_NOTE = (
    "multiwoz-h-2.4 has MultiWOZ's 2.4 labels for its test split only; its exemplar pool and validation split keep "
    "2.1's. The 2.4 labels are a third party's conversion, which was not compared with the official files."
)


class MultiWOZ24(MultiWOZ):
    name = "multiwoz-h-2.4"
    extends = MultiWOZ.name

    def parse(self, files: Mapping[str, File]) -> Dataset:
        dataset, file = super().parse(files), files["mw24_eval_output.json"]
        corrected = file.json(dict[str, list[_State]])
        test = []
        for dialogue in dataset.splits["test"]:
            states = tuple(map(_filters, corrected.get(dialogue.id.lower(), ())))
            if 2 * len(states) != len(dialogue.turns):
                raise InputError(f"{file.name}: dialogue {dialogue.id} lacks a state for each of the user's turns.")
            test.append(dialogue._replace(preferences=Preferences(states[-1], states)))
        return replace(dataset, splits={**dataset.splits, "test": test}, notes=(_NOTE,))


def _filters(state: _State) -> tuple[Filter, ...]:
    slots = state.get("hotel", {}).items()
    return tuple(sorted(expand({f"book{slot}" if slot in BOOKING_SLOTS else slot: value for slot, value in slots})))
