"""Lists in one cell, as pandas writes them: the way that Python prints a list, a tuple or a NumPy array."""

import ast
import re

_ELEMENT = re.compile(
    r"""(?P<call>np\.\w+\()?(?P<literal>'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d+(?:\.\d*)?)(?(call)\))"""
    r"(?P<comma>\s*,\s*)?(?(comma)|(?:\s+|$))"
)
"""A text or a number, and the comma or, in an array, the white space after it."""


def printed_list(cell: str) -> list[str | int | float] | None:
    """The elements of `['a', 'b']`, `('a', 'b')`, `['a' 'b']` or `[np.int64(1)]`. None for other text.

    It is read an element at a time, since Python itself would join an array's texts into one.
    """
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "()"):
        return None
    inside, place = text[1:-1].strip(), 0
    elements = []
    while place < len(inside):
        element = _ELEMENT.match(inside, place)
        if not element:
            return None
        try:
            elements.append(ast.literal_eval(element["literal"]))
        except (SyntaxError, ValueError):
            return None
        place = element.end()
    return elements
