"""The errors that need no traceback, and helpers that word them."""

from __future__ import annotations

import contextlib
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from .plurals import counted

if TYPE_CHECKING:
    from pydantic import ValidationError

_OUR_FOLDERS = (str(Path(__file__).parents[1]), contextlib.__file__)
_CAUSES = {
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "it must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "it must be true or false"),
    **dict.fromkeys(("dict_type", "model_type"), "it must hold names with their values"),
    **dict.fromkeys(("list_type", "tuple_type"), "it must be a list"),
    "string_type": "it must be text",
    "path_type": "it must be a path, written as text",
}
"""Plain words for pydantic's types of error."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy.

    The command line prints it without a traceback, and exits with status 2. A plug-in can raise it too.
    """


class Stopped(Exception):
    """A run cannot go on now, and has lost nothing: the same command resumes it."""


class Unanswered(Stopped):
    """A service failed for some examples. The others can still be worked on."""

    def __init__(self, count: int, cause: str) -> None:
        super().__init__(f"{counted(count, 'example')} got no reply ({cause}). Run it again to retry those.")
        self.count, self.cause = count, cause


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    known = sorted(choices)
    name, cased = name[:200], {choice.lower(): choice for choice in known}
    if close := get_close_matches(name.lower(), cased, n=1):
        return InputError(f"Unknown {kind} '{name}'. Did you mean '{cased[close[0]]}'?")
    return InputError(f"Unknown {kind} '{name}'. Choose from: {', '.join(known[:80]) or '(there are none)'}.")


def require_known(kind: str, names: Iterable[str], choices: Collection[str]) -> None:
    """Raise `InputError` for the first of `names` that is none of `choices`."""
    strays = [name for name in names if name not in choices]
    if strays:
        raise unknown(kind, strays[0], choices)


def require_distinct(names: Iterable[str], thing: str, place: str = "there") -> None:
    """Raise `InputError` if a name comes more than once."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{some(repeated, thing)} {place} more than once. Keep one.")


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a, b, c`: the first few names."""
    shown = ", ".join(name[:60] for name in names[:most])
    return f"{shown}, ..." if len(names) > most else shown


def some(names: Sequence[str], thing: str) -> str:
    """`3 rows (a, b, c) are`: the count and the first few, as the subject of a sentence."""
    return f"{counted(len(names), thing)} ({listed(names)}) {'is' if len(names) == 1 else 'are'}"


def invalid(
    where: str, error: ValidationError, renamed: Callable[[Sequence[str | int]], Sequence[str | int]] = list
) -> InputError:
    """The error for the first field that pydantic refused. `renamed` gives its path in the user's words."""
    first = error.errors()[0]
    field = ".".join(str(part) for part in renamed(first["loc"]))
    place = f"{where}: {field}" if field else where
    if first["type"] == "value_error":  # our own wording, which knows whether the value is safe to repeat
        return InputError(f"{place}: {first['ctx']['error']}")
    value = first["input"]
    if value in ("", []) and first["type"] != "json_invalid":
        return InputError(f"{place}: it is empty. Fill it in.")
    got = f" (got {value!r:.60})" if field and isinstance(value, str | int | float) else ""
    return InputError(f"{place}: {_CAUSES.get(first['type'], first['msg'])}{got}.")


def require_number(where: str, given: object, validated: object) -> None:
    """Refuse `true` or `false` where pydantic has taken it for the number 1 or 0."""
    if isinstance(given, list) and isinstance(validated, list):
        for pair in zip(given, validated, strict=False):
            require_number(where, *pair)
    elif isinstance(given, bool) and type(validated) in (int, float):
        raise InputError(f"{where}: it must be a number, not {str(given).lower()}.")


@contextmanager
def blaming(plugin: str) -> Iterator[None]:
    """Turn an unexpected error in a user's code into an `InputError` that names `plugin`, the file and the line."""
    try:
        yield
    except (InputError, Stopped):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(_OUR_FOLDERS)]
        lines = [frame.lineno for frame in theirs if frame.filename == theirs[0].filename]
        place = f" ({theirs[0].filename}, line {lines[-1]})" if theirs else ""
        raise InputError(f"{plugin} failed{place}: {type(error).__name__}: {error}") from error


def describe(error: Exception) -> str:
    """One message for the user. Only an unexpected error is given with its type."""
    if isinstance(error, InputError | Stopped):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return f"{type(error).__name__}: {error}"
