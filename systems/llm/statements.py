"""Reads the answer to a question with fixed options from prose, for a model that has not kept to a schema.

An option is the answer only where a clause states it, and says nothing else: "4", "Rating: 4/5", "I would give it a 4",
"B is better". So a count, a quotation, a negation or another scale is never taken for it. A text has one reading if all
such clauses agree, and no other answer is left standing beside them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...datasets.text import NUMBER_WORDS


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


LABELS = _word_set(
    "rating score grade answer verdict winner choice decision result judgement judgment assessment evaluation"
)
"""What a model calls its answer."""
_CHOOSING = _word_set("rate give assign award say choose pick prefer select vote go")
_PREFERRING = _word_set("better best more wins stronger superior preferable preferred")
_OWN_VOICE = _word_set("i i'd i'll my so thus therefore hence overall final deserves merits earns") | _PREFERRING
"""Words that show a clause in the middle of a sentence to be the model's own verdict, and no description."""
_NAMING = _word_set("assistant option response stars star points point")
"""Words that may stand beside an option that is otherwise alone: "Assistant B", "4 stars"."""
_VERBS = _word_set("is was did does wins seems performs performed gave gives provides provided")
_QUALITIES = _word_set("relevant helpful appropriate suitable interesting fluent informative")
_LINKING = _word_set(
    "a an the this that it it's its here here's is was would will be should gets receives as of at with for to one "
    "reply message last assistant's conversation chat solid clear clearly slightly much actually did does seems "
    "performs performed think believe"
)
_STATING = LABELS | _CHOOSING | _OWN_VOICE | _NAMING | _LINKING
"""All the words that a clause may have, besides the option, if it only states the answer."""
_JOINING = _word_set(", ; - and but so")
_BEFORE_A_REASON = _word_set(", ; : - ( ) because since as for given due which with")
_CONDITIONAL = _word_set("if unless otherwise whether ?")
_NOT_A_COUNTED_THING = _word_set(
    "or and to out of on at if is was would could might may seems fits too also instead for because since as but "
    "point overall"
)
_BEFORE_A_RIVAL = _word_set("than over unlike to with of from")

_HIGHEST_RATING = 10
_TOPS_OF_OTHER_SCALES = (20, 100)
"""Any other number above `_HIGHEST_RATING`, such as a year, is no rating."""

_SCALE_MARK, _OTHER_TEXT = "\x01", "\x02"
"""Characters that replace the question's scale, and text that is not the verdict, so that no place in it moves."""
_QUOTATION = re.compile(
    r'(?<!\w)"[^"]*"|\u201c[^\u201c\u201d]*\u201d|\u00ab[^\u00ab\u00bb]*\u00bb|(?<!`)`[^`\n]+`(?!`)'
    r"|(?<!\w)['\u2018](?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w))*['\u2019](?!\w)"
)
_ONE_WORD = re.compile(r".[\w/.]*.")
_MARKUP = re.compile(
    r"<\|\w+\|>|</\w+>|```\w*|\${0,2}\\boxed|(?<=\})\$+|<(?=\w+>)|(?<=[a-z])>|^[ \t]*[-+\u2022](?= )"
    r"|[*_`#\[\]{}\"\u201c\u201d]|(?<!\w)['\u2018]|['\u2019](?!\w)",
    re.MULTILINE,
)
_LEADS_ON = re.compile(
    r"(?:(?<=\bsays)|(?<=\bsaid)|(?<=\breads)|(?<=\bwrote)|(?<=\bwrites)|(?<=\bstates))[:,]\s*|:\s*(?=\d)"
)
"""What follows belongs to the same clause, even on a new line."""
_MARKER = re.compile(r"^[ \t]*(?:(?:Assistant|Response|Option) )?(\w) {0,2}[.):](?=\s)", re.MULTILINE)
_FIRST_OF_A_LIST = re.compile(r"\s*1[.)][ \t]+(?=\w)")
"""An opening `1.` may number a remark, so alone it is no rating."""
_TOKEN = re.compile(
    r"(?<![\w.])-?\d+(?:[.,]\d+)?(?!\w|-(?!point|\d)\w)"  # a number, but not that of "5-star"
    r"|[A-Z][a-z]{1,2}\.(?= \d)"  # "Vol." in "Vol. 2" ends no sentence
    r"|\w+(?:['\u2019-]\w+)*|\x01+|\x02+|\S|\n"
)
_SENTENCE_ENDS = _word_set(". ! ?") | {"\n"}
_LOOK_AHEAD = 8
"""How many tokens after a letter may still be about it."""


class Stated(NamedTuple):
    option: str
    start: int
    """Its place in the text."""


class _Token(NamedTuple):
    word: str
    """The token in lower case, and with plain dashes and apostrophes."""
    written: str
    start: int


def stated_option(text: str, options: Sequence[str], subject: str = "") -> Stated | None:
    """The one option that the text gives as its answer, where it first does so. None if it has no reading, or two.

    `options` are the numbers from 1, or letters, or words. `subject` is what is rated, which may label the answer.
    """
    reader = _Reader(options, subject)
    stated: list[Stated] = []
    rivals = set()
    for sentence, opens_line in _sentences(_plain(text, options)):
        is_conditional = _is_conditional(sentence)
        for place, token in enumerate(sentence):
            if (value := reader.value(sentence, place)) is None:
                continue
            if not is_conditional and reader.is_stated(sentence, place, opens_line=opens_line):
                stated.append(Stated(value, token.start))
            elif reader.is_rival(sentence, place, value):
                rivals.add(value)
    if not stated or len({answer.option for answer in stated} | rivals) > 1 or stated[0].option not in options:
        return None
    numbering = _FIRST_OF_A_LIST.match(text)
    return None if numbering and stated[-1].start < numbering.end() else stated[0]


class _Reader:
    """Says what part a token plays in its sentence, for one question."""

    def __init__(self, options: Sequence[str], subject: str) -> None:
        self._options = {option.lower(): option for option in options}
        self._are_numbers = options[0].isdecimal()
        self._are_letters = not self._are_numbers and len(options[0]) == 1
        subject_words = _word_set(subject.lower().replace("-", " "))
        self._stating = _STATING | subject_words | (_VERBS | _QUALITIES if self._are_letters else frozenset())
        self._announcing = LABELS | _CHOOSING | subject_words | {"overall"}
        if self._are_numbers:
            self._announcing |= {"a", _SCALE_MARK}
            self._stating -= _PREFERRING
        else:
            self._announcing |= _PREFERRING

    def value(self, sentence: Sequence[_Token], place: int) -> str | None:
        """The answer that a token would be, also one that is no option, such as 4.5 or a tie."""
        word, written, _ = sentence[place]
        if word == "one" and _word_at(sentence, place - 1) in ("this", "that", "the", "last", "better"):
            return None
        if self._are_numbers:
            if word in NUMBER_WORDS:
                return str(NUMBER_WORDS.index(word))
            is_number = re.fullmatch(r"-?\d+([.,]\d+)?", word)
            return f"{float(word.replace(',', '.')):g}" if is_number else None
        if self._are_letters and word in ("tie", "draw", "equal", "equally"):
            return "tie"
        if written == "a" and _word_at(sentence, place + 1).isalnum():
            return None
        return self._options.get(word)

    def is_stated(self, sentence: Sequence[_Token], place: int, *, opens_line: bool) -> bool:
        """Whether the clause around the token gives it as the answer, and says nothing else."""
        following = _word_at(sentence, place + 1)
        if self._are_letters and following.isalpha() and following not in _VERBS | _BEFORE_A_REASON:
            return False
        clause = self._rest_of_clause(sentence, place)
        if clause is None:
            return False
        for earlier in range(place - 1, -1, -1):
            word = sentence[earlier].word
            if word in _JOINING:
                is_own = (clause | {word}) & _OWN_VOICE and (clause & self._announcing or word == "so")
                if is_own or (self._are_letters and word == "but" and clause <= _NAMING):
                    return True
            elif self.value(sentence, earlier) is not None:
                return False
            elif word in self._stating or word == _SCALE_MARK:
                clause.add(word)
            elif word not in (":", "=", "(", ")"):
                return False
        is_alone = clause <= _NAMING and (opens_line or not following)
        return is_alone or bool(clause & self._announcing)

    def _rest_of_clause(self, sentence: Sequence[_Token], place: int) -> set[str] | None:
        """The words after the token, up to a reason or the sentence's end. None if they say something else."""
        clause, is_labelled = set(), _word_at(sentence, place - 1) in LABELS
        for later in range(place + 1, len(sentence)):
            word = sentence[later].word
            opens_a_sentence = is_labelled and sentence[later].written.istitle() and word not in _NAMING
            if word in _BEFORE_A_REASON or word in _SENTENCE_ENDS or opens_a_sentence:
                break
            if self.value(sentence, later) is not None or (word not in self._stating and word != _SCALE_MARK):
                return None
            clause.add(word)
        return clause

    def is_rival(self, sentence: Sequence[_Token], place: int, value: str) -> bool:
        """Whether a token that no clause states could still be meant as the answer, as in "4, or perhaps 3"."""
        before, after = _word_at(sentence, place - 1), _word_at(sentence, place + 1)
        if "not" in (before, _word_at(sentence, place - 2)):
            return False
        if self._are_letters:
            about_it = takewhile(lambda token: token.word not in _JOINING, sentence[place + 1 : place + _LOOK_AHEAD])
            is_praised = any(token.word in _PREFERRING or token.word == "also" for token in about_it)
            return value == "tie" or (before not in _BEFORE_A_RIVAL and (is_praised or not after.isalpha()))
        if not self._are_numbers:
            return not after.isalpha()
        is_rating = abs(float(value)) <= _HIGHEST_RATING or float(value) in _TOPS_OF_OTHER_SCALES
        is_count = after.isalpha() and after not in _NOT_A_COUNTED_THING and before not in ("or", "maybe", "perhaps")
        is_in_name = place > 1 and sentence[place - 1].written[0].isupper() and before not in self._stating
        is_pronoun_or_price = sentence[place].word == "one" or before in ("$", "\u20ac", "\u00a3")
        return is_rating and not (is_count or is_in_name or is_pronoun_or_price)


def _word_at(sentence: Sequence[_Token], place: int) -> str:
    return sentence[place].word if 0 <= place < len(sentence) else ""


def _is_conditional(sentence: Sequence[_Token]) -> bool:
    """Whether it asks, or says what the answer would have been: "I would give it a 5, but it is rude"."""
    words = [token.word for token in sentence]
    would = next((place for place, word in enumerate(words) if word in ("would", "i'd")), len(words))
    return not _CONDITIONAL.isdisjoint(words) or "but" in words[would:]


def _plain(text: str, options: Sequence[str]) -> str:
    """The text, as long as before, with marks for its quotations and the scale, and without markup."""

    def quotation(match: re.Match[str]) -> str:
        if _ONE_WORD.fullmatch(match[0]) or match[0] == whole:
            return match[0]
        return _OTHER_TEXT * (len(match[0]) - 1) + ("." if match[0][-2] in _SENTENCE_ENDS else _OTHER_TEXT)

    whole = text.strip()
    text = _filled(_MARKUP, " ", _QUOTATION.sub(quotation, text))
    if [marker[1] for marker in _MARKER.finditer(text)][:2] == [*options[:2]]:  # it goes through a list
        text = _filled(_MARKER, " " if options[0].isdecimal() else _OTHER_TEXT, text)
    text = _filled(_LEADS_ON, " ", text)
    if options[0].isdecimal():
        return _filled(_scale(len(options)), _SCALE_MARK, text)
    loser = re.compile(rf"\b(?:than|over) (?:(?i:assistant|response|option) )?(?:{'|'.join(options)})\b")
    return _filled(loser, " ", text)


def _scale(highest: int) -> re.Pattern[str]:
    """The ways to name the question's own scale. Any other is left as it stands, and so spoils its clause."""
    top = rf"(?:{highest}(?:\.0)?|{NUMBER_WORDS[highest]})(?![.,]?\w)"
    span = rf"(?:from )?(?<![\w.])(?:1|one) ?(?:-|\u2013|to) ?{top}"
    named = rf"(?:on (?:a|the) )?(?:scale (?:of )?{span}|{span}(?: scale)?|\b{top}[- ]point scale)"
    return re.compile(rf"{named}|(?:/|\bout of |(?<=\d )of ) ?{top}", re.IGNORECASE)


def _filled(pattern: re.Pattern[str], filler: str, text: str) -> str:
    return pattern.sub(lambda match: filler * len(match[0]), text)


def _sentences(text: str) -> Iterator[tuple[list[_Token], bool]]:
    """Each sentence's tokens, and whether it is the first of its line."""
    sentence: list[_Token] = []
    opens_line = True
    for match in _TOKEN.finditer(f"{text}\n"):
        word = re.sub("[\u2013\u2014]", "-", match[0].lower().replace("\u2019", "'"))
        if word != "\n":
            sentence.append(_Token(word[0] if word[0] in (_SCALE_MARK, _OTHER_TEXT) else word, match[0], match.start()))
        if word in _SENTENCE_ENDS:
            yield sentence, opens_line
            sentence, opens_line = [], word == "\n"
