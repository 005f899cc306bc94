"""How a title stands in running text: its capitals, its year and marks, and the words around it.

The text has straight quotation marks and single spaces.
"""

import re
from typing import NamedTuple

from ..model import MASK
from ..text import spaced
from .masks import CASED_UP_TO

_YEAR = re.compile(r" ?\( ?(\d{4}) ?\)")
_OPENING = re.compile(r"""(?<!\w)[*_`"'「『《]{1,4}$""")
_CLOSING = str.maketrans("「『《", "」』》")
_SENTENCE_START = re.compile(r"(?:^|[.!?:])\W*$")
_CUE = re.compile(
    r"\b(?:see|seen|saw|watch(?:ed|ing)?|read|try|tried|recommend(?:ed)?|suggest|check out|heard of|called|titled"
    r"|(?:how|what) about|(?:might|may|would|will|d|ll) (?:\w+ )?(?:like|love|enjoy)|the (?:movie|film|book)) $",
    re.IGNORECASE,
)
"""Words whose object, if it is a name, is what is being recommended."""
_NAME_BEFORE = re.compile(r"""(?:\w,? |["*_])(?!I )[A-Z]\w*(?:[ -]| of | of the )$""")
_NAME_AFTER = re.compile(
    r"(?:[ -]|: |'s | of (?:the )?| and the )(?!I\b)[A-Z]| \d+(?![^\W_])(?! [a-z]+s\b)"
    r"|\+| (?:mini|pro|max|plus|ultra|lite)\b(?! \d)| [-\u2013] (?!I\b)[A-Z]\w*(?:\W*$|[.,!?]| [A-Z])"
)
"""More of a name: a subtitle, a number or a model."""
_MINOR_WORD = re.compile(r"[a-z]{1,3}|from|with|into|over|upon")
"""A word that a title may leave in lower case."""
ARTICLE = re.compile(r"(?:the|an?) ", re.IGNORECASE)
_NEARBY = 40
"""How many characters on each side of a title can hold a cue, a year or the rest of a longer name."""


class Phrase(NamedTuple):
    """Words that spell a title. From `start` to `end` stand the fields from `opening` to `outer_year`, in order."""

    start: int
    end: int
    before: str
    opening: str
    """Quotation marks or emphasis, if they enclose the title alone."""
    words: str
    inner_year: str
    stop: str
    """The sentence's own punctuation, where it stands inside the quotation marks."""
    closing: str
    outer_year: str
    after: str

    @classmethod
    def at(cls, text: str, start: int, end: int) -> "Phrase":
        """The phrase whose words are `text[start:end]`."""
        before, after = text[max(start - _NEARBY, 0) : start], text[end : end + _NEARBY]
        inner_year = _year_at(after, 0)
        opening = stop = closing = outer_year = ""
        if marks := _OPENING.search(before):
            mirrored = marks[0][::-1].translate(_CLOSING)
            closed = re.match(rf"([,.!?]?){re.escape(mirrored)}(?![A-Za-z])", after[len(inner_year) :])
            if closed:
                opening, stop, closing = marks[0], closed[1], mirrored
                outer_year = "" if inner_year else _year_at(after, closed.end())
        trailing = len(inner_year + stop + closing + outer_year)
        before, words = before.removesuffix(opening), text[start:end]
        parts = (opening, words, inner_year, stop, closing, outer_year)
        return cls(start - len(opening), end + trailing, before, *parts, after[trailing:])

    @property
    def year(self) -> int | None:
        match = _YEAR.match(self.inner_year or self.outer_year)
        return int(match[1]) if match else None

    @property
    def is_one_word(self) -> bool:
        return len(spaced(self.words).split()) == 1

    @property
    def follows_a_name(self) -> bool:
        """A capital that opens a sentence counts only before a single word, as in "Angry Birds"."""
        if self.opening:
            return False
        may_follow = self.is_one_word and re.search(r"\b[A-Z]\w+ $", self.before) and not _CUE.search(self.before)
        return bool(may_follow or _NAME_BEFORE.search(self.before))

    @property
    def is_part_of_a_name(self) -> bool:
        return self.follows_a_name or bool(_NAME_AFTER.match(self.after))

    @property
    def is_written_as_a_title(self) -> bool:
        """Whether it has capitals that its place does not explain.

        One such word may be a person or a day, so it also needs a cue. In a script without capitals, length tells.
        """
        if self.is_one_word:
            return len(self.words) > 1 and self.words[0].isupper() and bool(_CUE.search(self.before))
        if not self.words.isascii() and self.words.lower() == self.words.upper():
            return len(self.words) > CASED_UP_TO
        parts = self.words.split()
        if parts[0].islower() or any(part.islower() and not _MINOR_WORD.fullmatch(part) for part in parts):
            return False
        telling = parts[1:] if _SENTENCE_START.search(self.before) else parts
        has_letters = any(map(str.isalpha, self.words))
        return has_letters and any(not part.islower() and not re.match(r"I\b", part) for part in telling)

    @property
    def may_be_a_plain_word(self) -> bool:
        """Whether it is one word that is short, has no capital, or is a sentence by itself, as "Great!" is."""
        article = ARTICLE.match(self.words)
        word = self.words[article.end() :] if article else self.words
        if len(spaced(word).split()) > 1:
            return False
        is_exclaimed = bool(_SENTENCE_START.search(self.before)) and not re.match(r" \w", self.after)
        return len(word) <= CASED_UP_TO or word == word.lower() or is_exclaimed

    def masked_like(self, reference: str) -> str:
        """What takes its place: the mask, with its marks or its year only if the reference has those beside a mask."""
        opening, closing = (self.opening, self.closing) if self.opening + MASK in reference else ("", "")
        inner, outer = (year if year in reference else "" for year in (self.inner_year, self.outer_year))
        return opening + MASK + inner + self.stop + closing + outer


def _year_at(text: str, place: int) -> str:
    match = _YEAR.match(text, place)
    return match[0] if match else ""
