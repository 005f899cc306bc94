"""Keeps users' text as text in LaTeX."""

import re
import unicodedata
from collections.abc import Mapping

from .privacy import anonymised

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # else read as part of a \\ or a ligature
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", "†": r"$\dagger$"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "Ł": r"\L{}", "×": r"$\times$"},
    **{"→": r"$\rightarrow$", "Δ": r"$\Delta$", "·": r"$\cdot$"},
    **{"\u2018": "{`}", "\u2019": "'", "\u201c": "``", "\u201d": "''", "\u2013": "--", "\u2014": "---"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def escape(text: str, latex_names: Mapping[str, str] | None = None, slash: str = "/") -> str:
    """Where one of `latex_names` stands as whole words, the user's own LaTeX for it takes its place."""
    line = _one_line(text)
    if not latex_names:
        return _escaped(line, slash)
    names = "|".join(map(re.escape, sorted(latex_names, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w/-])({names})(?![\w/@+-]|\.\w)", line)  # the names are at the odd places
    return "".join(f"{{{latex_names[piece]}}}" if at % 2 else _escaped(piece, slash) for at, piece in enumerate(pieces))


def _escaped(text: str, slash: str) -> str:
    """A character that pdflatex cannot set without more packages is given by its code point."""
    return "".join(map(_character, re.split(r"(?<!-)|(?!-)", unicodedata.normalize("NFC", text)))).replace("/", slash)


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii() and character.isprintable():
        return "{}".join(character)  # a run of hyphens stays one
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"


def comment(text: str) -> str:
    return f"% {_one_line(text)}"


def _one_line(text: str) -> str:
    """All text reaches LaTeX through this, so that none holds an address or a path."""
    return anonymised(" ".join(text.split()))
