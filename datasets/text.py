"""The one normal form for references and responses."""

import html
import re

UNSPACED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff1f\uff61-\uff9f"
"""The characters and punctuation of Thai, Japanese and Chinese, for use between square brackets."""


def clean(text: str) -> str:
    """Decode HTML entities and collapse white space."""
    return " ".join(html.unescape(text).split())


def without_year(title: str) -> str:
    return re.sub(r"\s*\(\d{4}\)$", "", title.strip())


def spaced(text: str) -> str:
    """With each character of a script that has no spaces as a word of its own."""
    return text if text.isascii() else re.sub(f"([{UNSPACED}])", r" \1 ", text)


def whole_word(pattern: str) -> str:
    """The regular expression, where it is not part of a longer word. Without spaces, any place may end a word."""
    letter = rf"[^\W{UNSPACED}]"
    return rf"(?:(?<!{letter})|(?=[{UNSPACED}]))(?:{pattern})(?:(?!{letter})|(?<=[{UNSPACED}]))"
