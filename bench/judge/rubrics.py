"""Finds a rubric: a built-in one by its name, or a user's TOML file."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from pydantic import ValidationError

from ...core.errors import InputError, invalid, unknown
from ...metrics.judged import WINS
from ...systems.judge.rubric import Rubric, built_in_rubrics
from ..config.toml_file import read_toml

_LONGEST_NAME = 40
"""A rubric's name becomes a column's heading."""


def find_rubrics(names: Sequence[str]) -> list[Rubric]:
    """Raises `InputError` for a name that is unknown, a file with a mistake, or two rubrics of one name."""
    rubrics = list(dict.fromkeys(map(_find, names)))
    if len({rubric.name for rubric in rubrics}) < len(rubrics):
        raise InputError("Two of the rubrics have the same name, which their scores go by. Give one another `name`.")
    return rubrics


def _find(name: str) -> Rubric:
    if name.lower() in built_in_rubrics():
        return built_in_rubrics()[name.lower()]
    path = Path(name).expanduser()
    if not path.suffix and not path.is_file():
        raise unknown("rubric", name, [*built_in_rubrics(), "FILE.toml"])
    given = read_toml(path)
    if strays := [key for key in given if key not in Rubric.model_fields]:
        raise InputError(f"{path}: {unknown('option', strays[0], Rubric.model_fields)}")
    rubric_name = re.sub(r"[\W_]+", "-", normalize("NFC", str(given.get("name", path.stem))).lower()).strip("-")
    if not 0 < len(rubric_name) <= _LONGEST_NAME or rubric_name.endswith(WINS):
        raise InputError(
            f"{path}: a rubric's name has 1 to {_LONGEST_NAME} letters and digits, and does not end in {WINS}."
        )
    try:
        rubric = Rubric.model_validate(
            given | {"name": rubric_name, "unit": str(given.get("unit", "turn")).strip().lower()}
        )
    except ValidationError as error:
        raise invalid(str(path), error) from None
    for_turns = (other for other in built_in_rubrics().values() if other.unit == "turn")
    alike = [other.name for other in for_turns if other.ratings == rubric.ratings]
    if rubric.with_turns and (rubric.unit == "turn" or rubric.with_turns not in alike):
        raise InputError(
            f"{path}: with_turns is for a conversation's rubric, and names a built-in one for turns that has as many "
            f"levels ({', '.join(alike) or 'there is none'})."
        )
    return rubric
