"""Prompts from template files. Each has the blocks `instructions`, `question` and `answer`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, Environment, StrictUndefined, TemplateError

from ...datasets import Filter, InputError
from ...datasets.digest import digest
from ...datasets.errors import unknown
from ...datasets.filters import grouped
from ...datasets.reading import File
from ..llm.base import Message

Variables = Mapping[str, Any]

BUILT_IN = Path(__file__).with_name("prompts")


class Templates:
    def __init__(self, folder: str | None) -> None:
        sources = _sources(BUILT_IN)
        if folder is not None:
            own = _sources(Path(folder).expanduser())
            if not own:
                raise InputError(f"The prompts folder {folder} has no .j2 file. `bench prompts DIR` writes them.")
            for name in own.keys() - sources.keys():
                raise InputError(f"{folder}: {unknown('template', name, sources)}")
            for path in Path(folder).expanduser().iterdir():
                name = f"{path.name.lower().partition('.')[0]}.j2"
                if name in sources and name not in own:
                    raise InputError(f"{path} would not be read. Call it {name}, or take it out of the folder.")
            sources |= own
        self.fingerprint = digest(sources)
        self._environment = Environment(
            loader=DictLoader(sources),
            undefined=StrictUndefined,
            finalize=_inert,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.filters |= {"json": _json, "filters": _filters}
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


def _inert(value: object) -> str:
    """Every value put into a prompt passes through here, so no text can open or close a tag."""
    return str(value).replace("<", "&lt;").replace(">", "&gt;")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _filters(filters: Iterable[Filter]) -> str:
    return _json({key: values[0] if len(values) == 1 else values for key, values in grouped(filters).items()})
