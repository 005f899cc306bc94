"""The forms by which titles are compared, from the strictest to the loosest."""

import re
import unicodedata

from ..dbpedia import RESOURCE
from ..model import Item
from ..text import clean, without_year

_ARTICLES = ("the", "a", "an")
_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_SAME_AS = {
    **{word: str(number) for words in (_NUMBER_WORDS, _ROMAN) for number, word in enumerate(words.split(), 1)},
    **{word: f"{n}{({1: 'st', 2: 'nd', 3: 'rd'}).get(n, 'th')}" for n, word in enumerate(_ORDINALS.split(), 1)},
    **{"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80", "ninety": "90"},
    **{"volume": "vol", "pt": "part", "versus": "vs", "doctor": "dr", "mister": "mr"},
}
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
"""In other scripts, such a mark makes another letter."""
_TRAILING_ARTICLE = re.compile(rf",\s*(?:{'|'.join(_ARTICLES)})\s*$")
_WORD = re.compile(r"[^\W_]+|(?<=\w)[+#]+")


def words(title: str) -> list[str]:
    """In lower case, without accents, apostrophes or punctuation, and with `&` spelled out."""
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", title.casefold()))
    text = unicodedata.normalize("NFC", re.sub("['\u2019]", "", text))
    return _WORD.findall(text.replace("&", " and "))


def keys(title: str) -> tuple[str, str, str]:
    """The title but for case; only its words; and those without an article, and with numerals as digits."""
    cased = clean(title).casefold()
    spelled = "".join(words(cased)) or cased
    parts = words(_TRAILING_ARTICLE.sub("", cased))
    if len(parts) > 1 and parts[0] in _ARTICLES:
        del parts[0]
    return cased, spelled, "".join(_SAME_AS.get(word, word) for word in parts) or spelled


def year_of(item: Item) -> int | None:
    """From the end of its title, its DBpedia address, or its attribute `year`."""
    found = [*re.findall(r"\((\d{4})\)\s*$", item.title)]
    found += re.findall(r"_\((\d{4})[_)]", item.id) if item.id.startswith(RESOURCE) else []
    found += [pair.value for pair in item.attributes if pair.key == "year" and re.fullmatch(r"\d{4}", pair.value)]
    return int(found[0]) if found else None


def bare_title(item: Item) -> str:
    """Without its year."""
    return without_year(item.title) or item.title
