"""The English phrases that tell whether what follows is put forward, or is an example, a taste or a warning."""

import re

from .keys import words
from .vocabulary import is_detail_field

OFFER = re.compile(
    r"\b(?:recommend\w*|suggest\w*|try|consider|check out|(?:go|start|begin) (?:with|for)|(?:how|what) about|why not"
    r"|picks?|choices?|options?|alternatives?|here(?: are| is|.s)"
    r"|(?:might|may|could|should|would|will|.ll|.d)(?: \w+)? "
    r"(?:like|enjoy|love|watch|read|buy|get|choose))\b",
    re.IGNORECASE,
)
"""Words with which a title is put forward."""
IMPERATIVE = re.compile(r"(?:(?:and|or|then|just|so|instead) )*(?:watch|read|buy)\b", re.IGNORECASE)
REJECTION = re.compile(
    r"(?:\b(?<!why )not|n.t|\bnever) (?:\w+ )?"
    r"(?:recommend|suggest|buy|watch|read|includ|choose|bother|go (?:for|with))\w*"
    r"|(?<!n.t )(?<!not )\b(?:avoid|skip|exclud|omit|(?:left|leav\w+|ruled?) (?:\w+ )?out\b)\w*"
    r"|^\W*not (?:these|those|for you|a (?:good )?(?:fit|match)|suitable)\W*$|\b(?:stay away from|steer clear of)\b",
    re.IGNORECASE,
)
OFFERING_QUESTION = re.compile(r"\b(?:how about|what about|why not|may i|can i)\b", re.IGNORECASE)
HAVE_YOU_SEEN = re.compile(
    r"\bhave you (?:\w+ )?(?:seen|watched|read|tried|played|considered|(?:heard|thought) (?:of|about)|looked at"
    r"|checked out)(?: the)?$|^or(?: maybe| perhaps)?(?: the)?$",
    re.IGNORECASE,
)
"""Last words of a question that may put a title forward."""
SUITS = re.compile(r"\b(?:option|pick|fit|match|bet|worth|recommend\w*|for you|you.ll|you (?:might|may|will))\b")
"""Words after a title that put it forward."""
MORE = re.compile(
    r"\b(?:also|too|as well|others?|another|more(?! about| info| detail)|additional|alternative\w*|otherwise|if not"
    r"|runners?.ups?|honou?rable|bonus|backups?)\b",
    re.IGNORECASE,
)
"""Words with which titles are added to earlier ones."""
PLEASANTRY = re.compile(
    r"\W*(?:enjoy|thanks|thank you|cheers|good luck|have fun|take care|(?:good)?bye|hello|hi|sure|sorry) ?[!.]\W*",
    re.IGNORECASE,
)
NO_OFFER = re.compile(
    r"\b(?:liked|loved|enjoyed|mentioned|seen|saw|watched|(?:you|i)(?: have|.ve)? (?:like|love|enjoy|read|own)"
    r"|(?:fans?|author|director|creators?|makers?|love|enjoyment|instead|reminiscent|style|vein) (?:of|for)"
    r"|(?:similar|sequel|successor|compared) to|interest in|based on|than|unlike|not|by|from|starring|stars|with"
    r"|your(?: old)?)(?: (?:the|an?|both|watching|reading|\w+ like))?$",
    re.IGNORECASE,
)
"""Last words after which a name is what the customer likes, a comparison or a person."""
LOOKING_BACK = re.compile(r"\b(?:similar|you (?:liked?|loved?|enjoy(?:ed)?) (?:it|that|this))\b", re.IGNORECASE)
FIRST_PICK = re.compile(
    r"\b(?:top|first|best|main) (?:pick|choice|recommendation|suggestion|overall|match|bet|fit)\b", re.IGNORECASE
)
FINAL_LIST = re.compile(r"\b(?:final|revised|corrected) (?:answer|list|ranking|recommendations)\b", re.IGNORECASE)
FORMAT = re.compile(r"\b(?:format (?:is|should be)|example format|looks? like|schema|template)\W*$", re.IGNORECASE)
"""Last words that surely introduce an example of a reply's format."""
ADVICE = re.compile(
    r"\b(?:(?:things|points|what) to consider|factors|criteria|tips|steps|questions|themes"
    r"|tell me|let me know|where to)\b",
    re.IGNORECASE,
)
"""Words that introduce a list of other things than titles."""
_TASTE = re.compile(
    r"(?:^(?:user |customer |already |previously )*|\b(?:you|youve|user|customer)(?: have| has| already| said you)* )"
    r"(?:liked?|likes|loved?|enjoy(?:ed)?|mentioned|seen|saw|watched|read|own|bought|disliked?)"
    r"(?: (?:these|those|the following|before|already|so far|earlier|are|were|include"
    r"|movies|films|books|titles|items))*$"
    r"|^(?:your|user) (?:\w+ )?(?:favou?rites?|history|likes)(?: \w+)?$|^similar to$"
)
_TASTE_WORD = re.compile(
    r"\b(?:liked?|likes|loved?|enjoy(?:ed)?|fans?|favou?rites?|tastes?|mentioned|seen|watched|preferences?|profile"
    r"|already|own|owned|bought|purchased)\b"
)
_SUPPOSING = re.compile(r"\b(?:similar|based on|like (?:those|the|what)|if)\b")


def is_example(lead_in: str) -> bool:
    """Whether these words introduce an example of a reply's format."""
    last_sentence = {*words(re.split(r"[.!?]\s", lead_in)[-1])}
    is_answer = not last_sentence.isdisjoint(("my", "recommendations", "recommend", "are"))
    return not is_answer and not last_sentence.isdisjoint(("format", "template", "schema", "example", "placeholder"))


def is_question(lead_in: str) -> bool:
    """Whether these words ask the customer about what follows. `Want a comedy?` only names a group."""
    asks = re.search(r"\b(?:have|did|do) you\b[^.!?]*\b(?:these|following)\b", lead_in, re.IGNORECASE)
    return bool(asks) and not OFFER.search(lead_in)


def asks_for_wishes(lead_in: str) -> bool:
    """Whether these words end in an open question to the customer, as `What are you in the mood for?` is."""
    last_sentence = re.split(r"[.!?]\s", lead_in.strip("* "))[-1]
    is_open = re.match(r"(?:what|which|how|are you|do you)\b.*\?$", last_sentence, re.IGNORECASE)
    return bool(is_open) and not OFFER.search(last_sentence) and not {"you", "your"}.isdisjoint(words(last_sentence))


def is_taste_column(name: str) -> bool:
    """Whether a column of this name has what the answer is for, as `If you liked` and `Instead of` do."""
    phrase = " ".join(words(name))
    return bool(_TASTE_WORD.search(phrase) or NO_OFFER.search(phrase)) and not OFFER.search(name)


def is_about_taste(lead_in: str) -> bool:
    """Whether these words speak of what the customer likes or has said, and offer nothing."""
    terms = words(lead_in)
    is_offer = "if" in terms or "similar" in terms or OFFER.search(lead_in)
    return bool(_TASTE_WORD.search(" ".join(terms))) and not is_offer


def is_first_offer(lead_in: str) -> bool:
    """Whether these words offer titles, and not as more of an earlier list."""
    return bool(OFFER.search(lead_in)) and not MORE.search(lead_in) and "if" not in words(lead_in)


def is_aside(lead_in: str) -> bool:
    """Whether what follows these words is no answer: details, what to avoid, or what the customer already likes."""
    last_clause = re.split(r"[.!?,;]\s", lead_in)[-1]
    phrase = " ".join(words(last_clause))
    if is_detail_field(lead_in) or (REJECTION.search(last_clause) and not OFFER.search(REJECTION.sub("", lead_in))):
        return True
    taste = _TASTE.search(phrase)
    return bool(taste and not _SUPPOSING.search(phrase[: taste.start()]))
