"""Takes secrets out of a message. Services echo them in errors: whole or in part, and often escaped."""

import html
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from typing import Any
from urllib.parse import unquote

_STAND_IN = "[key]"
_RUN_LENGTH = 6
"""This many of a secret's characters in a row are taken out, wherever they stand."""
_SHORTEST_SECRET = 3
"""From this length, a secret that is shorter than `_RUN_LENGTH` is taken out where it stands as a word."""
_PIECE = re.compile(
    r"\\+u(?P<unicode>[0-9a-f]{4})|\\+x(?P<byte>[0-9a-f]{2})|(?P<percent>(?:%(?:25)*[0-9a-f]{2})+)"
    r"|(?P<entity>&#?\w+;)|(?P<backslashes>\\+)|.",
    re.IGNORECASE | re.DOTALL,
)
_NOT_SECRET = re.compile(r"^(cookie: *|(bearer|basic|token) +)|(?<![^\s;,&])[\w.-]+=(?=[^=\s;,&])")
"""The scheme of an `Authorization` header, and the name before a cookie's value."""
_SEPARATOR = re.compile(r"[\s;,&\"']+")
_KEY = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])\S{8,}|\S{20,}")
"""What can be no ordinary word or number."""
_MASK = r"(?:\*{2,}|\.{3,}|…)"
_BESIDE_A_MASK = re.compile(rf"(?P<head>[\w-]*){_MASK}(?P<tail>[\w-]*)")

Span = tuple[int, int]


def redacted(message: str, secrets: Iterable[str | None]) -> str:
    """The message with `[key]` for each secret, and for each part of one. Shorten a message only after this.

    A secret may be a whole header value, such as `Bearer KEY` or `sid=KEY; theme=dark`. It is found in any case, and
    under the escapes of JSON, Python, URLs and HTML, also where those were applied twice.
    """
    text, sources = _unescaped(message)
    values = {value for secret in filter(None, secrets) for value in _values(_unescaped(secret)[0])}
    spans = _secret_spans(text, values)
    hidden = {place for start, end in spans for place in range(sources[start][0], sources[end - 1][1])}
    runs = groupby(enumerate(message), key=lambda pair: pair[0] in hidden)
    return "".join(_STAND_IN if is_hidden else "".join(letter for _, letter in run) for is_hidden, run in runs)


def redacted_note(note: str, secrets: Iterable[str]) -> str:
    """A note is ordinary prose, so it loses only the secrets that it holds whole."""
    held = [secret for secret in secrets if secret in note]
    return redacted(note, held) if held else note


def without_keys(answer: Any, secrets: Iterable[str], allowed: Container[str] = ()) -> Any:
    """A JSON value without the keys that it repeats. An answer is scored, so words that could be meant stay."""
    parts = (part for secret in secrets for part in _SEPARATOR.split(_NOT_SECRET.sub(" ", secret)))
    keys = [part for part in parts if _KEY.fullmatch(part) and part not in allowed]
    return _replaced(answer, keys) if keys else answer


def _replaced(value: Any, keys: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {_replaced(name, keys): _replaced(part, keys) for name, part in value.items()}
    if isinstance(value, list):
        return [_replaced(part, keys) for part in value]
    return reduce(lambda text, key: text.replace(key, _STAND_IN), keys, value) if isinstance(value, str) else value


def _values(secret: str) -> list[str]:
    """The secret, and each value in it."""
    parts = _SEPARATOR.split(_NOT_SECRET.sub(" ", secret))
    whole = re.sub(r"^(bearer|basic|token) +", "", secret.strip())
    return [value for value in (whole, *parts) if len(value) >= _SHORTEST_SECRET]


def _secret_spans(text: str, values: set[str]) -> Iterator[Span]:
    runs = {value[start : start + _RUN_LENGTH] for value in values for start in range(len(value) - _RUN_LENGTH + 1)}
    for start in range(len(text) - _RUN_LENGTH + 1):
        if text[start : start + _RUN_LENGTH] in runs:
            yield start, start + _RUN_LENGTH
    for value in values:
        if len(value) < _RUN_LENGTH:
            yield from (word.span() for word in re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text))
    for masked in _BESIDE_A_MASK.finditer(text):  # as in sk-ab****wxyz
        head, tail = masked["head"], masked["tail"]
        fits = any(secret.startswith(head) and secret.endswith(tail) for secret in values)
        if fits and len(head + tail) >= _SHORTEST_SECRET:
            yield masked.span()


def _unescaped(text: str) -> tuple[str, list[Span]]:
    """The text in lower case and without escapes, and the span of `text` that each character comes from."""
    pieces = [(_plain(piece).lower().replace("+", " "), piece.span()) for piece in _PIECE.finditer(text)]
    return "".join(plain for plain, _ in pieces), [span for plain, span in pieces for _ in plain]


def _plain(piece: re.Match[str]) -> str:
    if code := piece["unicode"] or piece["byte"]:
        return chr(int(code, 16)).strip("\\")
    if piece["percent"]:
        return unquote(re.sub("%(25)+(?=[0-9A-Fa-f]{2})", "%", piece[0])).replace("\\", "")
    return "" if piece["backslashes"] else html.unescape(piece[0])
