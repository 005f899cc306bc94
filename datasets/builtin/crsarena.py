"""CRSArena-Eval (Joko and Hasibi 2026): people's conversations with nine recommenders, rated by its annotators."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from .downloads import fetch, pinned

NAME = "CRSArena-Eval"
_FOLDER, _FILE = "crsarena-eval", "crs_arena_eval.json"
_TUNING_DIGITS = "0123"


class RatedTurn(BaseModel):
    role: Literal["USER", "ASST"]
    utterance: str
    turn_level_aggregated: dict[str, float] = {}


class RatedConversation(BaseModel):
    conv_id: str
    dialogue: list[RatedTurn]
    dial_level_aggregated: dict[str, float]

    @property
    def is_for_tuning(self) -> bool:
        """Whether prompts may be tuned on it. The others give the figure that is reported."""
        return hashlib.sha256(self.conv_id.encode()).hexdigest()[-1] in _TUNING_DIGITS


def load(data_dir: Path | None) -> tuple[list[RatedConversation], tuple[str, ...]]:
    """The conversations, and a note if the file is not the pinned one. It is downloaded if need be."""
    files, notes = fetch(_FOLDER, pinned(_FOLDER), data_dir)
    return files[_FILE].json(list[RatedConversation]), notes
