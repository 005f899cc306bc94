"""One writer for each format: a module, imported when it is used, whose `write` turns a `Document` into text."""

from importlib import import_module
from typing import TYPE_CHECKING

from ....core.errors import require_known
from ..model import Document

if TYPE_CHECKING:
    from ...config.arguments import Notes

DATA_FORMATS = ("csv", "json")
FORMATS = ("table", "markdown", "latex", "html", *DATA_FORMATS)


def require_format(format: str) -> str:
    """Return it in lower case. Raises `InputError` if there is no such format."""
    require_known("format", [format.lower()], FORMATS)
    return format.lower()


def default_notes(format: str) -> "Notes":
    return "short" if format == "latex" else "full"


def render(document: Document, format: str) -> str:
    """The text has no line break at its end. Raises `InputError` if there is no such format."""
    format = require_format(format)
    writer = import_module(".text" if format == "table" else f".{format}", __name__)
    return str(writer.write(document._replace(notes=document.notes or default_notes(format))))
