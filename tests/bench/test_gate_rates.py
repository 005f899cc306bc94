"""How often the gate fails, by seeded simulation. The scores go through the real metrics and a baseline's storage."""

import random
from statistics import fmean

import pytest

from crsbench.bench.checks.changes import change_of
from crsbench.bench.checks.drops import judge_changes
from crsbench.bench.checks.stored_scores import Score
from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import Filter
from crsbench.metrics import FilterCase, RankingCase

TRIALS = 150


def extraction(is_right):
    """Chats have one to three filters, and a wrong reply has none of them."""
    wanted = [tuple(Filter(f"key{k}", "x") for k in range(1 + number % 3)) for number in range(len(is_right))]
    return [
        FilterCase(f"c{n}", f"c{n}", own if right else (), own, len(own) * right)
        for n, (own, right) in enumerate(zip(wanted, is_right, strict=True))
    ]


def passes(task, before, after):
    """Each side has the cases of each of its seeds."""
    metrics, changes = {metric.name: metric for metric in TASKS[task].metrics}, {}
    for name, metric in metrics.items():
        stored, runs = Score.of([metric.statistics(cases) for cases in before]), list(map(metric.statistics, after))
        changes[name] = change_of(stored, len(before), runs, list(range(len(before[0]))), metric)
    findings = judge_changes("", changes, metrics, dict.fromkeys(metrics, "1%"))
    return all(finding.outcome == "passed" for finding in findings)


def noisy_seeds(rng, always_wrong=0, seeds=3, error=0.15):
    return [extraction([n >= always_wrong and rng.random() > error for n in range(150)]) for _ in range(seeds)]


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(("chats", "newly_wrong", "long_wrong"), [(10, 4, 0), (24, 5, 0), (24, 5, 9), (24, 1, 0)])
def test_a_deterministic_system_fails_on_any_drop(chats, newly_wrong, long_wrong, seeds):
    before = extraction([n >= long_wrong for n in range(chats)])
    after = extraction([n >= long_wrong + newly_wrong for n in range(chats)])
    assert not passes("extract", [before] * seeds, [after] * seeds)
    assert passes("extract", [after] * seeds, [before] * seeds)


@pytest.mark.parametrize(("chats", "worse", "better", "seeds"), [(10, 7, 2, 1), (24, 9, 3, 1), (24, 4, 2, 3)])
def test_a_few_mended_chats_excuse_no_collapse_and_nothing_if_the_seeds_agree(chats, worse, better, seeds):
    before = extraction([n >= better for n in range(chats)])
    after = extraction([n < chats - worse for n in range(chats)])
    assert not passes("extract", [before], [after] * seeds)


def test_a_noisy_service_that_has_not_changed_passes():
    rng = random.Random(0)
    assert fmean(passes("extract", noisy_seeds(rng), noisy_seeds(rng)) for _ in range(TRIALS)) >= 0.95


def test_a_noisy_service_with_13_chats_now_always_wrong_fails():
    rng = random.Random(1)
    assert fmean(not passes("extract", noisy_seeds(rng), noisy_seeds(rng, 13)) for _ in range(TRIALS)) >= 0.85


def test_a_service_that_has_become_erratic_cannot_plead_its_new_noise():
    rng = random.Random(2)
    steady = noisy_seeds(rng, error=0)
    assert not passes("extract", steady, [*steady[:2], *noisy_seeds(rng, seeds=1)])


@pytest.mark.parametrize("chats", [60, 400])
def test_a_retrained_extractor_that_is_as_good_passes(chats):
    rng = random.Random(3)
    difficulty = [rng.betavariate(0.3, 0.5) for _ in range(chats)]

    def trained():
        return [extraction([rng.random() > own for own in difficulty])]

    assert fmean(passes("extract", trained(), trained()) for _ in range(TRIALS)) >= 0.9


def test_a_retrained_recommender_passes_if_it_is_as_good_and_fails_if_its_ranks_double():
    rng = random.Random(4)
    usual_ranks = [rng.lognormvariate(3.5, 1.8) for _ in range(250)]

    def trained(factor=1):
        ranks = [1 + int(factor * usual * rng.lognormvariate(0, 0.5)) for usual in usual_ranks]
        return [[RankingCase(f"d{n}", f"d{n}", (), ["x"], [rank], (), {}) for n, rank in enumerate(ranks)]]

    assert fmean(passes("recommend", trained(), trained()) for _ in range(TRIALS)) >= 0.9
    assert not any(passes("recommend", trained(), trained(2)) for _ in range(10))
