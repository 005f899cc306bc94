"""A caption or a name that is marked as the user's own LaTeX, by `{ latex = '...', text = "..." }`."""

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from .options import Options
from .toml_file import normalised_keys

EXAMPLE = r"""{ latex = '\textsc{Ours}', text = "Ours" }"""


def _safe_in_a_table(latex: str) -> str:
    if re.search(r"[\x00-\x09\x0b-\x1f]", latex) or re.search(r"\n\s*\n", latex.strip()):
        raise ValueError(
            r"it has a control character or an empty line. Use single quotes, since in double ones \t is a tab."
        )
    unescaped = re.sub(r"\\.", "", latex, flags=re.DOTALL)
    if "%" in unescaped:
        raise ValueError(r"a % would hide the rest of the table's line. Write \%.")
    depths = list(accumulate({"{": 1, "}": -1}.get(character, 0) for character in f" {unescaped}"))
    if min(depths) < 0 or depths[-1] or unescaped.count("$") % 2 or unescaped.endswith("\\"):
        raise ValueError("its braces or dollar signs do not pair up, or it ends in a backslash.")
    return " ".join(latex.split())


class OwnLatex(Options):
    latex: Annotated[str, Field(min_length=1), AfterValidator(_safe_in_a_table)]
    """It is written as it stands."""
    text: Annotated[str, AfterValidator(lambda text: " ".join(text.split()))] = ""
    """What the other formats show."""


def is_marked(value: object) -> bool:
    return isinstance(value, Mapping) and "latex" in normalised_keys(dict(value))


def text_or_latex(value: Any, what: str) -> str | OwnLatex:
    """`what` is what errors call it. Raises `ValueError` for anything but a text or marked LaTeX."""
    if isinstance(value, str | OwnLatex):
        return value
    if not is_marked(value):
        raise ValueError(f"{what} must be a text, or LaTeX as in {EXAMPLE}.")
    return OwnLatex.of(normalised_keys(dict(value)), what)


def plain(value: str | OwnLatex | None) -> str:
    return value.text if isinstance(value, OwnLatex) else value or ""
