"""Replaces e-mail addresses, card numbers and phone numbers in text. They are known by their form alone."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...core.digest import digest
from ..text import UNSPACED

EMAIL, CARD, PHONE = "[email]", "[card]", "[phone]"
KINDS = {EMAIL: "e-mail", PHONE: "phone", CARD: "card"}

_LETTER = rf"[^\W{UNSPACED}]"
"""In a script without spaces, an address or a number may touch the words around it."""
_GAP = r"[ \u00a0\u202f.\-\u2010-\u2015]"
_EMAIL = re.compile(rf"(?:{_LETTER}|[.%+'-]){{1,64}}[@\uff20](?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}{_LETTER}{{2,24}}")
_ALONE = rf"(?<!{_LETTER})(?<!@)(?:(?<!\d[.,])|(?<=\d{{4}}[.,]))"
"""Not the rest of a word, of an item's `@id` or of a decimal number."""
_CARD = re.compile(
    rf"{_ALONE}(?=[2-6])(?:\d{{14,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}})(?!\d)"
)
"""Thirteen digits are left alone, since a product's EAN has as many."""
_BETWEEN = rf"(?:[()/]|{_GAP}){{0,3}}"
_PHONE = re.compile(
    rf"""(?:
        (?:\((?=\+\d{{1,4}}\)))?\+\ ?[1-9](?:{_BETWEEN}\d){{7,14}}            # +49 (0)30 1234567
      | {_ALONE}(?:
          (?:\((?=\d{{1,5}}\)))?0\d(?:{_BETWEEN}\d){{7,13}}                   # (030) 1234567, 0049 30 1234567
        | (?:1{_GAP})?(?:\([2-9]\d\d\)\ ?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}  # (212) 555-0123
        | [1-9]\d{{9,11}}(?!{_LETTER})                                        # 2125550123
      )
    )(?!\d)""",
    re.VERBOSE,
)
_NO_PERSONAL_ID = re.compile(r"chat-[\da-f]{16}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
"""A hash or a UUID, whose digits may fall as a phone number's do."""
_DATE = re.compile(r"\d\d([./-])\d\d\1(?:19|20)\d\d(?!\d)")
_SEVERAL_DIGITS = re.compile(r"\d(?:\D{0,4}\d){7}")
"""What every card and phone number has. Most texts lack it, and are not searched further."""


class Replacer:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        """By stand-in."""

    def replaced(self, value: Any) -> Any:
        """A text, or all the texts and whole numbers within a JSON value, with stand-ins."""
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, Mapping):
            return {name: self.replaced(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.replaced(part) for part in value]
        if type(value) is int and (text := self._text(str(value))) != str(value):
            return text
        return value

    def _text(self, text: str) -> str:
        if "@" in text or "\uff20" in text:
            text = _EMAIL.sub(lambda _: self._counted(EMAIL), text)
        if _SEVERAL_DIGITS.search(text):
            text = self._without_cards(text)
            text = _PHONE.sub(lambda found: found[0] if _DATE.match(found[0]) else self._counted(PHONE), text)
        return text

    def _without_cards(self, text: str) -> str:
        """A card's number may start inside a run of digits that is none, so the search goes on from there."""
        parts, copied, start = [], 0, 0
        while found := _CARD.search(text, start):
            start = found.start() + 1
            if _has_check_digit(found[0]):
                parts += [text[copied : found.start()], self._counted(CARD)]
                copied = start = found.end()
        return "".join([*parts, text[copied:]])

    def _counted(self, stand_in: str) -> str:
        self.counts[stand_in] += 1
        return stand_in


def impersonal_id(id: str) -> str:
    """A hash in place of a chat's id that holds an address or a number, as those of WhatsApp do."""
    return id if _NO_PERSONAL_ID.fullmatch(id) or Replacer().replaced(id) == id else f"chat-{digest(id)}"


def _has_check_digit(number: str) -> bool:
    """Luhn's test, which every card's number passes."""
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
