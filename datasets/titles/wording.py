"""What the form of a few words shows: whether they are written as a title, a sentence or a person's name."""

import re

from ..text import UNSPACED
from .keys import words
from .vocabulary import CLAUSE_WORDS, GIVEN_NAMES, KINDS, PRAISE, SMALL_WORDS, is_variant

SHORTEST_REMARK = 3
"""The fewest words of a remark. Fewer are taken for a subtitle, unless their case or meaning shows otherwise."""
_SHORTEST_SENTENCE = 6
"""The words from which a text is a sentence. A subtitle in lower case is seldom as long."""
_LONGEST_PERSON = 4
_PARTICLES = frozenset(("de", "van", "von", "der", "du", "le", "la"))
_REVIEW_WORDS = CLAUSE_WORDS | PRAISE | KINDS | {"about", "story", "tale", "thriller", "comedy", "drama"}
_INITIAL = re.compile(r"\b[A-Z]\. ")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def is_title_case(text: str) -> bool:
    """Whether no word is in lower case, besides those that a title leaves so."""
    return not any(word.islower() and word.strip(".,!?") not in SMALL_WORDS for word in text.split())


def is_sentence(text: str) -> bool:
    """Whether it says something, by its length or its words, and so is neither a name nor a subtitle."""
    if not has_case(text):
        return text.endswith((".", "。", "।")) or word_count(text) >= _SHORTEST_SENTENCE
    first, *others = text.split() or [""]
    if is_title_case(text) or (first == "The" and len(others) == 1):
        return False
    telling = [word for word in others if word.islower()]
    if first not in ("is", "was"):  # those alone show nothing, as in "Life is beautiful"
        telling.append(first)
    is_ended = text.endswith((".", "!")) and word_count(text) > SHORTEST_REMARK
    return is_ended or word_count(text) >= _SHORTEST_SENTENCE or not _REVIEW_WORDS.isdisjoint(words(" ".join(telling)))


def is_person(text: str) -> bool:
    """Whether it has the form of a person's full name."""
    if not has_case(text):
        return text.isalpha() and 2 <= len(text) <= 3  # as Chinese and Korean names are
    names = [name for name in text.rstrip(".").split() if name not in _PARTICLES]
    return 2 <= len(names) <= _LONGEST_PERSON and all(
        name[0].isupper() and (name.endswith(".") or not (name.lower() in SMALL_WORDS or is_variant(name)))
        for name in names
    )


def is_surely_person(text: str) -> bool:
    """Whether it is a full name with an initial or a common given name. `Fury Road` has only the form of one."""
    return is_person(text) and (bool(_INITIAL.search(text)) or words(text)[0] in GIVEN_NAMES)


def has_case(text: str) -> bool:
    """Whether its script has capitals. A Latin name within Chinese, Japanese or Korean does not give it any."""
    if text.isascii():
        return True
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(letter.lower() != letter.upper() for letter in letters) >= len(letters)


def word_count(text: str) -> float:
    """The number of words. In a script without spaces, a word has about two characters."""
    return len(_UNSPACED.sub(" ", text).split()) + len(_UNSPACED.findall(text)) / 2
