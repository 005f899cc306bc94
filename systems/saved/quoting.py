"""Finds out whether a file that goes into a saved folder has a dataset's text in it."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from ...datasets import Dialogue

_SEARCHED = 200
_TELLING_LENGTH = 30
"""A turn of this many characters is not in a file by chance."""


def turns_of(dialogues: Iterable[Dialogue]) -> set[str]:
    """The texts of the turns that are long enough to tell, with titles and with masks."""
    texts = (text for dialogue in dialogues for turn in dialogue.turns for text in (turn.text, turn.masked))
    return {text for text in texts if len(text) >= _TELLING_LENGTH}


def has_turns(file: Path, texts: Collection[str]) -> bool:
    """Whether the file has any of a sample of the texts, in any letter case, as plain text or in JSON."""
    if file.suffix in (".safetensors", ".npy"):
        return False
    sample = sorted(texts)[:: max(len(texts) // _SEARCHED, 1)]
    forms = {form.encode(errors="replace").lower() for text in sample for form in (text, json.dumps(text)[1:-1])}
    content = file.read_bytes().lower()
    return any(form in content for form in forms)
