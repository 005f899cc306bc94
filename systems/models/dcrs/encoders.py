"""What DCRS's two text encoders read: the retriever's and the prompt generator's."""

import re

from ....datasets import MASK, Example, Query, TrainingData
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.encoder import SPECIAL_POSITIONS, TextEncoder
from ...neural.tokens import Ids
from .settings import GeneratorSettings, RetrieverSettings
from .titles import MentionedTitles

_WORD = re.compile(rf"\s?(?:{re.escape(MASK)}|\w+|\S)")


def first_words(example: Example, count: int) -> list[str]:
    """The first words and punctuation marks of the masked response, each with the space before it, if any."""
    return _WORD.findall(f" {example.answer.masked}")[:count]


class ContextEncoder(TextEncoder):
    """The retriever's encoder."""

    def __init__(self, settings: RetrieverSettings, data: TrainingData, context: Context) -> None:
        super().__init__(settings.encoder, context, layers=settings.layers, tokens=settings.context_tokens)
        require_positions(self.body, settings.title_tokens + settings.context_tokens + SPECIAL_POSITIONS)
        self._titles, self._title_tokens = MentionedTitles(data.catalogue), settings.title_tokens

    def query_ids(self, query: Query) -> Ids:
        """The CLS token, the mentioned titles as far as there is room, then the end of the context."""
        cls, *rest = self.ids(query.turns)
        titles = [token for title in self._titles(query) for token in self._tokens.text(f" {title},")]
        return (cls, *titles[: self._title_tokens], *rest)


class PromptEncoder(TextEncoder):
    """The frozen prompt generator. Its states at the T positions after the CLS token are a demonstration's prompts."""

    def __init__(self, settings: GeneratorSettings, context: Context) -> None:
        super().__init__(
            settings.prompt_encoder,
            context,
            layers=settings.prompt_encoder_layers,
            tokens=settings.demonstration_tokens,
            frozen=True,
            masks=settings.prompt_tokens,
        )
        self._settings = settings

    def demonstration_ids(self, example: Example) -> Ids:
        """I_j: the CLS token, the T slots, then the end of the demonstration's context and unmasked response.

        A slot holds a mask token. With `prompt_slots="response"` it holds the first token of the response's next word,
        and a mask token only for an item and after the response's end.
        """
        ids = [*self.ids((*example.query.turns, example.answer))]
        if self._settings.prompt_slots == "response":
            for slot, word in enumerate(first_words(example, self._settings.prompt_tokens), start=1):
                if word.strip() != MASK and self._tokens.text(word):
                    ids[slot] = self._tokens.text(word)[0]
        return tuple(ids)
