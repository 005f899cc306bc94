"""Chooses the next point to try, with Optuna's tree-structured Parzen estimator (TPE)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial
from scipy.stats.qmc import Sobol

from ...metrics import Metric
from .space import Choices, Point, Range, Space
from .trials import Trial

FIRST_TRIALS = 5
"""The estimator needs some results. So the first points are spread over the space, by a Sobol sequence."""
_GUIDED_DRAWS, _DRAWS = 3, 3000
"""Where the estimator keeps giving points that have been tried, random ones are drawn, up to a limit."""


def next_point(space: Space, trials: Sequence[Trial], metric: Metric) -> Point | None:
    """A point that no trial has had, or None if there is none left.

    It depends on nothing but the arguments, so a resumed search tries what an unbroken one would.
    """
    if len(trials) >= math.prod(dimension.size for dimension in space.values()):
        return None
    tried, seed = [trial.point for trial in trials], len(trials)
    if len(trials) < FIRST_TRIALS:
        # The sequence's first four points have one in each quarter of every range. Trial 1 may be the preset's.
        shares = Sobol(len(space), seed=0).random_base2(3)[len(trials) - 1].tolist()
        point = {key: space[key].number_at(share) for key, share in zip(space, shares, strict=True)}
        if point not in tried:
            return point
    distributions = {key: _distribution(dimension) for key, dimension in space.items()}
    with _quietly():
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=FIRST_TRIALS, constant_liar=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(_for_optuna(trial, distributions, metric) for trial in trials)
        for draw in range(_DRAWS):
            if draw == _GUIDED_DRAWS:
                study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
            point = {key: space[key].rounded(number) for key, number in study.ask(distributions).params.items()}
            if point not in tried:
                return point
    return None


def _distribution(dimension: Range | Choices) -> BaseDistribution:
    if isinstance(dimension, Choices):
        return CategoricalDistribution(range(len(dimension.given)))
    if dimension.is_whole:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.is_log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.is_log)


def _for_optuna(trial: Trial, distributions: dict[str, BaseDistribution], metric: Metric) -> FrozenTrial:
    """A failed trial is given as pruned. The estimator ranks those last, whereas it ignores failed ones."""
    if trial.score is not None:
        return create_trial(params=trial.point, distributions=distributions, value=metric.gain(trial.score))
    state = TrialState.RUNNING if trial.state == "unfinished" else TrialState.PRUNED
    return create_trial(params=trial.point, distributions=distributions, state=state)


@contextmanager
def _quietly() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
