"""`bench prompts`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ....core.errors import InputError
from .. import flags


def prompts(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the built-in prompt templates to a folder, to edit and use with --set prompts=DIR."""
    from ....systems.llm.templates import built_in_templates
    from ...store.output import write

    folder = folder.expanduser()
    templates = built_in_templates()
    for template in templates:
        if (folder / template.name).exists():
            raise InputError(f"{folder / template.name} exists, and may hold your edits. Choose another folder.")
    for template in templates:
        write(folder / template.name, template.read_bytes())
    flags.show(f"Wrote {len(templates)} templates to {folder}. Use them with --set prompts={folder}.")
