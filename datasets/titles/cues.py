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
REJECTION = re.compile(
    r"(?:\bnot|n.t|\bnever) (?:\w+ )?(?:recommend|suggest|buy|watch|read|includ)\w*|\b(?:avoid|skip|exclud)\w*",
    re.IGNORECASE,
)
OFFERING_QUESTION = re.compile(r"\b(?:how about|what about|why not|may i|can i)\b", re.IGNORECASE)
NO_OFFER = re.compile(
    r"\b(?:liked|loved|enjoyed|mentioned|seen|saw|watched|(?:you|i)(?: have|.ve)? (?:like|love|enjoy|read|own)"
    r"|(?:fans?|author|director|creators?|makers?|love|enjoyment|instead|reminiscent|style|vein) (?:of|for)"
    r"|(?:similar|sequel|successor|compared) to|interest in|based on|than|unlike|not|by|from|starring|stars|with"
    r"|your(?: old)?)(?: (?:the|an?|both|watching|reading|\w+ like))?$",
    re.IGNORECASE,
)
"""Last words after which a name is what the customer likes, a comparison or a person."""
LOOKING_BACK = re.compile(r"\b(?:similar|you (?:liked?|loved?|enjoy(?:ed)?) (?:it|that|this))\b", re.IGNORECASE)
FIRST_PICK = re.compile(r"\b(?:top|first|best|main) (?:pick|choice|recommendation|suggestion|overall)\b", re.IGNORECASE)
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
    r"\b(?:liked?|likes|loved?|enjoy(?:ed)?|fans?|favou?rites?|tastes?|mentioned|seen|watched|preferences?|profile)\b"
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


def is_about_taste(lead_in: str) -> bool:
    """Whether these words speak of what the customer likes or has said, and offer nothing."""
    found = words(lead_in)
    is_offer = "if" in found or "similar" in found or OFFER.search(lead_in)
    return bool(_TASTE_WORD.search(" ".join(found))) and not is_offer


def is_first_offer(lead_in: str) -> bool:
    """Whether these words offer titles, and not as more of an earlier list."""
    return bool(OFFER.search(lead_in)) and {*words(lead_in)}.isdisjoint(("also", "more", "other", "additional", "if"))


def is_aside(lead_in: str) -> bool:
    """Whether what follows these words is no answer: details, what to avoid, or what the customer already likes."""
    last_clause = re.split(r"[.!?,;]\s", lead_in)[-1]
    said = " ".join(words(last_clause))
    if is_detail_field(lead_in) or (REJECTION.search(last_clause) and not OFFER.search(REJECTION.sub("", lead_in))):
        return True
    taste = _TASTE.search(said)
    return bool(taste and not _SUPPOSING.search(said[: taste.start()]))
