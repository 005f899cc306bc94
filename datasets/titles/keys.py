"""The forms by which titles are compared, from the strictest to the loosest."""

import re
import unicodedata
from collections.abc import Iterable

from ..dbpedia import RESOURCE
from ..model import Item
from ..text import clean, without_year

MOST_YEARS_OFF = 1
"""A title with a year that is further from an item's names another item."""
_ARTICLES = ("the", "a", "an")
_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_SAME_AS = {
    **{word: str(number) for words in (_NUMBER_WORDS, ROMAN) for number, word in enumerate(words.split(), 1)},
    **{word: f"{n}{({1: 'st', 2: 'nd', 3: 'rd'}).get(n, 'th')}" for n, word in enumerate(_ORDINALS.split(), 1)},
    **{"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80", "ninety": "90"},
    **{"volume": "vol", "pt": "part", "versus": "vs", "doctor": "dr", "mister": "mr", "plus": "+"},
}
_ACCENT = re.compile(r"(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+")
"""On a Latin or Greek letter. In other scripts, such a mark makes another letter."""
_SPELLED = str.maketrans(
    {"&": " and ", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}
    | {"¼": " 1/4", "½": " 1/2", "¾": " 3/4", "×": "x", "−": "-"}
    | dict.fromkeys("'\u2019™®©\u00ad\ufe0e\ufe0f")
)
_TRAILING_ARTICLE = re.compile(rf",\s*(?:{'|'.join(_ARTICLES)})\s*$")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_BARE_FRACTION = re.compile(r"(?<!\S)(?=\.\d)")
_PLAIN = re.compile("[A-Za-z0-9 ]*")
_PIECE = re.compile(r"(?P<word>(?:(?<!\S)-(?=\d))?(?:[^\W_]|(?<=\d)\.(?=\d))+|(?<=\w)[+#]+)|\S")
"""A word, with the sign and decimal point of a number in it, or else one character."""
_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")


def words(title: str) -> list[str]:
    """A title's words in lower case, without accents, apostrophes or punctuation, and with `&` spelled out."""
    if _PLAIN.fullmatch(title):
        return title.lower().split()
    text = unicodedata.normalize("NFKD", title.casefold().translate(_SPELLED))
    text = unicodedata.normalize("NFC", _ACCENT.sub("", text))
    text = _BARE_FRACTION.sub("0", _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", text)))
    terms: list[str] = []
    end = -1
    for piece in _PIECE.finditer(text):
        is_vowel_sign = not piece["word"] and piece.start() == end and unicodedata.category(piece[0]) in ("Mn", "Mc")
        if not piece["word"] and not is_vowel_sign:
            continue
        if piece.start() == end and piece[0][0] not in "+#":
            terms[-1] += piece[0]
        else:
            terms.append(piece[0])
        end = piece.end()
    return terms


def keys(title: str) -> tuple[str, str, str]:
    """The title but for case; only its words; and those without an article, and with numerals as digits."""
    cased = clean(title).casefold()
    parts = words(cased)
    spelled = _joined(parts) or cased
    if _TRAILING_ARTICLE.search(cased):
        del parts[-1]
    if len(parts) > 1 and parts[0] in _ARTICLES:
        del parts[0]
    return cased, spelled, _joined(_SAME_AS.get(word, word) for word in parts) or spelled


def is_numeral(word: str) -> bool:
    """Whether one of `words` has a digit, or is a number in letters."""
    return any(map(str.isdigit, _SAME_AS.get(word, word)))


def _joined(parts: Iterable[str]) -> str:
    """The words without spaces, so that `Spider-Man` is `Spiderman`. Those between digits stay: `1/2` is not `12`."""
    return _NOT_BETWEEN_DIGITS.sub("", " ".join(parts))


def year_of(item: Item) -> int | None:
    """An item's year, from the end of its title, its DBpedia address, or its attribute `year`."""
    years = [*re.findall(r"\((\d{4})\)\s*$", item.title)]
    years += re.findall(r"_\((\d{4})[_)]", item.id) if item.id.startswith(RESOURCE) else []
    years += [pair.value for pair in item.attributes if pair.key == "year" and re.fullmatch(r"\d{4}", pair.value)]
    return int(years[0]) if years else None


def bare_title(item: Item) -> str:
    """An item's title without its year."""
    return without_year(item.title) or item.title
