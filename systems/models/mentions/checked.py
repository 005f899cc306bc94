"""`mentions-llm`: `mentions`, with an LLM's second opinion on each value that it is unsure of."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from ....datasets import Filter, InputError, Query, TrainingData, filter_examples
from ....datasets.filters import grouped
from ....datasets.model import TaskName
from ....datasets.values import in_words
from ...base import Extraction
from ...llm.dry_run import DryRunService
from ...llm.scripts import Script
from ...llm.system import TemplatedSystem
from .settings import CheckedMentionsSettings
from .text import Pair

_ANSWERS = ("Yes", "No")
_EPSILON = 1e-4
"""A probability is kept this far from 0 and 1, so that its logit is finite."""
_FEWEST_CASES = 10


class CheckedMentions(TemplatedSystem[CheckedMentionsSettings]):
    """How far the LLM is trusted is learned on the labelled dialogues, from chances that were held out."""

    tasks = ("extract",)
    settings_type = CheckedMentionsSettings
    version = 3
    prompts_folder = Path(__file__).with_name("prompts")

    def check(self, data: TrainingData, task: TaskName) -> None:
        if not data.train:
            raise InputError("it needs labelled dialogues to learn from. Add a train file.")

    def prepare(self, data: TrainingData) -> None:
        from .training import trained

        self.templates.shared["space"] = data.space
        self._keys = data.space.by_name
        self._model, held_out = trained(self.settings, data, self.context)
        cases = self.context.cache.learned("opinions", lambda: self._doubtful_cases(data, held_out))
        self._trust, self._mean_opinion = _fitted_trust(cases)
        if not self._trust:
            self._note_once(
                f"On {len(cases)} doubtful values of the labelled dialogues the LLM's answers did not help, so this "
                "run is mentions."
            )

    def _doubtful_cases(
        self, data: TrainingData, held_out: Mapping[str, Mapping[Pair, float]]
    ) -> list[tuple[float, float, bool]]:
        """For each doubtful value of the labelled dialogues: the classifier's logit, the LLM's, and the truth."""
        from .training import is_in

        pool = filter_examples(data.train)
        outcomes = self._run([self._opinions(query, held_out[query.id]) for query, _ in pool])
        return [
            (_logit(held_out[query.id][pair]), _logit(opinion), is_in(pair, answer.filters, data))
            for (query, answer), outcome in zip(pool, outcomes, strict=True)
            for pair, opinion in outcome.result.items()
        ]

    def script(self, query: Query) -> Script[Extraction]:
        chances = self._model.chances(query)
        may_help = self._trust or isinstance(self._service, DryRunService)  # a dry run cannot know the trust
        opinions = yield from self._opinions(query, chances if may_help else {})
        for pair, opinion in opinions.items():
            shifted = _logit(chances[pair]) + self._trust * (_logit(opinion) - self._mean_opinion)
            chances[pair] = 0.5 + 0.5 * math.tanh(shifted / 2)
        chosen = self._model.choose(chances)
        details = {"chances": _rounded(chosen), "opinions": _rounded(opinions)}
        return Extraction(grouped(Filter(*pair) for pair in chosen), details=details)

    def _opinions(self, query: Query, chances: Mapping[Pair, float]) -> Script[dict[Pair, float]]:
        """For each doubtful value, the LLM's probability of yes. It sees the turns that name it, and their replies."""
        opinions = {}
        for pair, chance in chances.items():
            if not self.settings.doubt < chance < 1 - self.settings.doubt:
                continue
            naming = self._model.naming_turns(query, [pair])
            turns = [turn for place, turn in enumerate(query.turns) if {place, place - 1} & naming]
            key = self._keys[pair[0]]
            messages = self.render("check", turns=turns, meaning=key.meaning or key.name, value=in_words(pair[1], key))
            if shares := (yield self._ask_among("check", messages, _ANSWERS)):
                opinions[pair] = shares[0]
        return opinions


def _fitted_trust(cases: Sequence[tuple[float, float, bool]]) -> tuple[float, float]:
    """The weight of the LLM's logit and its mean, from cases of (the classifier's logit, the LLM's, the truth).

    The weight is the likeliest under a standard normal prior on its effect, and never below 0.
    """
    import numpy as np
    from scipy.optimize import minimize_scalar

    if len(cases) < _FEWEST_CASES:
        return 0.0, 0.0
    base_logits, opinions, truths = np.array(cases, float).T
    mean, spread = float(opinions.mean()), float(opinions.std())
    if spread < _EPSILON:
        return 0.0, mean

    def loss(effect: float) -> float:
        logits = base_logits + effect * (opinions - mean) / spread
        return float((np.logaddexp(0, logits) - truths * logits).sum() + effect**2 / 2)

    return max(float(minimize_scalar(loss).x), 0.0) / spread, mean


def _logit(probability: float) -> float:
    kept = min(max(probability, _EPSILON), 1 - _EPSILON)
    return math.log(kept / (1 - kept))


def _rounded(by_pair: Mapping[Pair, float]) -> dict[str, float]:
    return {"=".join(pair): round(value, 3) for pair, value in by_pair.items()}
