"""Prompts from template files. Each has the blocks `instructions`, `question` and `answer`."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, Environment, StrictUndefined, TemplateError

from ...core.digest import digest
from ...core.errors import unknown
from ...core.plugins.permission import announce_user_code
from ...core.reading import File
from ...datasets import Filter, InputError
from ...datasets.filters import grouped
from .messages import Message

Variables = Mapping[str, Any]

_SHARED = Path(__file__).with_name("prompts")
"""Parts that the built-in systems' templates include."""


def built_in_templates() -> list[Path]:
    """The templates of all built-in systems. No two have one name, so a user can keep their edits in one folder."""
    return sorted(Path(__file__).parent.parent.glob("**/prompts/*.j2"))


class Templates:
    def __init__(self, built_in: Path, edited: str | None = None) -> None:
        """The `.j2` files in `built_in`. Those in the user's folder `edited` replace the ones of the same names."""
        sources = _sources(built_in)
        if not sources:
            raise InputError(f"The prompts folder {built_in} has no .j2 file.")
        sources = _sources(_SHARED) | sources
        if edited is not None:
            announce_user_code(edited)  # a template can call anything in Python
            known = {*sources, *(path.name for path in built_in_templates())}
            sources |= {name: text for name, text in _edited_sources(edited, known).items() if name in sources}
        self.fingerprint = digest(sources)
        self._environment = Environment(
            loader=DictLoader(sources),
            undefined=StrictUndefined,
            finalize=_escaped,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.filters |= {"json": _json, "filters": _filters, "filter_list": _filter_list}
        self.shared = self._environment.globals
        """Variables that every template has."""

    def block(self, name: str, block: str, variables: Variables) -> str:
        try:
            template = self._environment.get_template(f"{name}.j2")
            if block not in template.blocks:
                raise InputError(f"The template {name}.j2 lacks the block '{block}'.")
            return "".join(template.blocks[block](template.new_context({**self.shared, **variables}))).strip()
        except TemplateError as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(f"The template {name}.j2{line}: {error}.") from error

    def messages(self, name: str, exemplars: Sequence[Variables], asked: Variables) -> tuple[Message, ...]:
        """Exemplars are earlier exchanges of the chat, so all that varies by query comes last."""
        messages = [Message("system", self.block(name, "instructions", {}))]
        for exemplar in exemplars:
            messages.append(Message("user", self.block(name, "question", exemplar)))
            messages.append(Message("assistant", self.block(name, "answer", exemplar)))
        return (*messages, Message("user", self.block(name, "question", asked)))


def _sources(folder: Path) -> dict[str, str]:
    files = (File.read(path) for path in folder.glob("*.[jJ]2"))
    return {Path(file.name).name.lower(): file.text().replace("\r\n", "\n") for file in files}


def _edited_sources(folder: str, known: set[str]) -> dict[str, str]:
    edited = _sources(Path(folder).expanduser())
    if not edited:
        raise InputError(f"The prompts folder {folder} has no .j2 file. `bench prompts DIR` writes them.")
    if strays := sorted(edited.keys() - known):
        raise InputError(f"{folder}: {unknown('template', strays[0], known)}")
    for path in Path(folder).expanduser().iterdir():
        name = f"{path.name.lower().partition('.')[0]}.j2"
        if name in known and name not in edited:
            raise InputError(f"{path} would not be read. Call it {name}, or take it out of the folder.")
    return edited


def _escaped(value: object) -> str:
    """Every value put into a prompt passes through here, so no text can open or close a tag.

    A sign before a number, as in `<=500`, can do neither, and stays as a model should write it.
    """
    return re.sub(r"[<>](?!=?-?\d)", lambda sign: "&lt;" if sign[0] == "<" else "&gt;", str(value))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _filters(filters: Iterable[Filter]) -> str:
    """`{"os": "linux", "ram": ["8gb", "16gb"]}`."""
    return _json(_by_key(filters))


def _filter_list(filters: Iterable[Filter]) -> str:
    """`[{"os": "linux"}, {"ram": ["8gb", "16gb"]}]`."""
    return _json([{key: value} for key, value in _by_key(filters).items()])


def _by_key(filters: Iterable[Filter]) -> dict[str, str | list[str]]:
    return {key: values[0] if len(values) == 1 else values for key, values in grouped(filters).items()}
