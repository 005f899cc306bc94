"""The English words by which a name is told from what is said about it. Each is in the form that `words` gives."""

from .keys import is_numeral, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _with_plurals(text: str) -> frozenset[str]:
    return frozenset(form for word in text.split() for form in (word, f"{word}s", f"{word.removesuffix('y')}ies"))


SMALL_WORDS = _set(
    "a an the and or but nor of in on at to for from with by as vs into over upon up de la le du von van der"
)
"""Words that a title leaves in lower case."""
CLAUSE_WORDS = _set(
    "is was are has have because which that since if it its this these they you your i we will would could might may "
    "should offers features provides delivers comes follows tells explores combines stands "
    "starring featuring known while although"
)
"""Words that start a clause or carry one."""
PRAISE = _set(
    "best great good excellent perfect top favorite favourite classic classics popular recommended highly must "
    "masterpiece fun funny brilliant amazing ideal affordable acclaimed"
)
TITLE_FIELDS = _with_plurals("title name recommendation suggestion pick choice option answer result model")
KINDS = _with_plurals("item movie film show book novel product game album song")
GENRES = _with_plurals(
    "action adventure animation animated anime biography comedy contemporary crime documentary drama dystopian "
    "family fantasy fiction nonfiction non historical history horror literary memoir musical mystery noir poetry "
    "psychological romance romantic rom com sci fi science superhero suspense thriller war western"
)
GROUPINGS = _with_plurals(
    "budget mid range midrange premium value overall alternative runner beginner advanced age kid children adult teen "
    "young modern other more honorable honourable mention bonus list summary overview conclusion "
    "idea final thought category my our"
)
"""Words of a heading that groups titles, besides the genres."""
DETAILS = _with_plurals(
    "genre director directed author writer cast star starring actor year release released date published publisher "
    "rating score rank price cost length runtime page plot synopsis description summary theme reason why pro con note "
    "tip feature spec brand artist language detail explanation tag question"
)
"""Words that name a fact about an item, as in `Genre: Drama`."""
_VARIANTS = _set(
    "mini micro nano lite light slim air plus + pro max ultra se fe xl xxl xs s m l small medium large big compact "
    "mark mk gen generation series part pt vol volume episode chapter season book edition version cut pack set kit "
    "bundle size oled wireless black white silver gold gray grey blue red green pink "
    "gb tb mb mm cm km g kg ml oz lb w kw hz mah inch inches in ft qt watt watts"
)
_KINDS_OF_VARIANT = _set("edition version model cut generation gen pack size")
_LONGEST_VARIANT = 3
_STARTS_OF_PRAISE = _set("best most great excellent ideal superb outstanding premium budget")
_ENDS_OF_PRAISE = _set(
    "pick choice option favorite favourite masterpiece thriller comedy drama fi epic horror animation"
)
MAKERS = _with_plurals("author writer director actor starring cast artist brand publisher studio")
"""The attributes whose values are no part of any item's name."""
GIVEN_NAMES = _set(
    "adam agatha alan albert aldous alex alexander alfred alice amy andrew andy ann anna anne anthony arthur barbara "
    "ben benjamin bill brandon brian carl carol catherine charles charlotte chris christopher colleen dan daniel david "
    "denis donna douglas edward elizabeth emily emma eric ernest frank fyodor gabriel gary george gillian greg hannah "
    "haruki helen henry herman ian isaac isabel james jane jean jennifer jessica jim joan joe john jon jonathan jordan "
    "jose joseph joyce julia karen kate katherine kazuo ken kevin kristin kurt laura leo lewis linda lisa louisa lucy "
    "madeline malcolm margaret maria martin mary matt matthew michael michelle nancy neal neil nicholas nick oscar "
    "patricia patrick paul paula peter philip quentin rachel ray rebecca richard rick ridley robert roger ruth sally "
    "sam samuel sarah scott simon stanley stephen steve steven susan suzanne taylor terry thomas tim tom toni ursula "
    "victor virginia walter william"
)
"""Common given names, which show that a few words with capitals are a person and no subtitle."""
_LABEL_WORDS = PRAISE | TITLE_FIELDS | KINDS | GENRES | GROUPINGS


def is_variant(text: str) -> bool:
    """Whether it gives only a model, a size or a place in a series, as `mini`, `128 GB` and `Part Two` do."""
    terms = words(text)
    if terms and len(terms) <= _LONGEST_VARIANT and terms[-1] in _KINDS_OF_VARIANT:
        return True
    return bool(terms) and all(word in _VARIANTS or is_numeral(word) for word in terms)


def is_label(text: str) -> bool:
    """Whether it only sorts or praises titles, as `Best Overall`, `Sci-Fi Thriller` and `Pick 2` do."""
    terms = [word for word in words(text) if word not in ("and", "for") and not word.isdigit()]
    if terms[:2] in (["runner", "up"], ["runners", "up"]):  # `Up` alone is a title
        del terms[1]
    return bool(terms) and _LABEL_WORDS.issuperset(terms)


def is_verdict(text: str) -> bool:
    """Whether it is a label that no product line would have after its name, as it might `Kids` or `Classic`."""
    return is_label(text) and not (GROUPINGS | {"classic"}).issuperset(words(text))


def is_tagline(text: str) -> bool:
    """Whether it starts or ends as praise does, such as `Best Battery Life`, `Editor's Choice` or `Heist Thriller`."""
    terms = words(text)
    return len(terms) > 1 and (terms[0] in _STARTS_OF_PRAISE or terms[-1] in _ENDS_OF_PRAISE)


def is_title_field(name: str) -> bool:
    """Whether a field or a column of this name holds titles, as `movie_title` does and `Director name` does not."""
    terms = words(name)
    return is_label(name) and GENRES.isdisjoint(terms) and not (TITLE_FIELDS | KINDS).isdisjoint(terms)


def is_detail_field(name: str) -> bool:
    """Whether a field of this name holds a fact about an item, as `Release year` and `Why you will like it` do."""
    terms = [word for word in words(name) if word not in SMALL_WORDS]
    if terms[:1] == ["why"]:
        return True
    return not DETAILS.isdisjoint(terms) and (DETAILS | {"key", "main", "name"}).issuperset(terms)


def is_heading(text: str) -> bool:
    """Whether it ends as the heading of a list does, such as `Movie Night Ideas`."""
    last = "".join(words(text)[-1:])
    return last in ("overview", "summary") or (last.endswith("s") and last in TITLE_FIELDS | KINDS | {"ideas"})


def is_placeholder(text: str) -> bool:
    """Whether it stands for a title in an example, as `First title` and `string` do."""
    terms = words(text)
    return "title" in terms or terms in (["string"], ["name"])
