"""JSON: a list of the document's rows of data."""

import json

from ..model import Document


def write(document: Document) -> str:
    return json.dumps(document.rows, indent=2)
