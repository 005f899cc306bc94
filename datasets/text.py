"""The one normal form for references and responses."""

import html
import re

UNSPACED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff1f\uff61-\uff9f"
"""The characters and punctuation of Thai, Japanese and Chinese, for use between square brackets."""
NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
"""Each word's index is its number."""


def clean(text: str) -> str:
    """Decode HTML entities and collapse white space."""
    return " ".join(html.unescape(text).split())


def without_year(title: str) -> str:
    return re.sub(r"\s*\(\d{4}\)$", "", title.strip())


def spaced(text: str) -> str:
    """The text, with each character of a script that has no spaces as a word of its own."""
    return text if text.isascii() else re.sub(f"([{UNSPACED}])", r" \1 ", text)


def whole_word(pattern: str, text: str) -> str:
    """A regular expression that finds `pattern` in `text`, where it is not part of a longer word.

    In a script without spaces, any place may end a word. The expression lists only those characters of such scripts
    that the text has, since the whole ranges take milliseconds to compile.
    """
    unspaced = "".join(sorted(set(re.findall(f"[{UNSPACED}]", text))))
    if not unspaced:
        return rf"(?<!\w)(?:{pattern})(?!\w)"
    letter = rf"[^\W{unspaced}]"
    return rf"(?:(?<!{letter})|(?=[{unspaced}]))(?:{pattern})(?:(?!{letter})|(?<=[{unspaced}]))"


def has_words(words: str, text: str) -> bool:
    """Whether the text has these words whole, in any letter case."""
    if not re.search(re.escape(words), text, re.IGNORECASE):  # this expression is compiled once for all texts
        return False
    return re.search(whole_word(re.escape(words), text), text, re.IGNORECASE) is not None
