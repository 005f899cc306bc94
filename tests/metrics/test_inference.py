"""The tests against scipy, statsmodels and brute force, and their error rates when there is no difference."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.power import TTestPower
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

from crsbench.metrics.stats import inference, randomisation
from crsbench.metrics.stats.agreement import fleiss_kappa
from crsbench.metrics.stats.statistics import FORMULAS, Statistics
from crsbench.metrics.text import bleu, distinct

DIALOGUES = 60
TEXT_METRICS = {
    "bleu": lambda said, wanted: bleu.corpus(said, wanted, 2),
    "distinct": lambda said, wanted: distinct.distinct(said, 2, per_response=False),
}


def groups(rng, dialogues=DIALOGUES):
    return np.repeat(np.arange(dialogues), rng.integers(1, 8, dialogues))


def hits(rng, owner, seeds):
    """Each system has dialogues that suit it, on all their turns and for all its seeds."""
    chance = rng.beta(1, 3, owner[-1] + 1)[owner]
    return [Statistics.mean(rng.random(len(owner)) < chance) for _ in range(seeds)]


def texts(rng, owner):
    """A dialogue's turns share a topic, and a breadth of vocabulary."""
    topic, breadth = rng.integers(3, size=owner[-1] + 1), rng.integers(2, 12, owner[-1] + 1)
    words = (topic[owner, None] + rng.integers(breadth[owner, None], size=(len(owner), 5))).astype(str)
    return words.tolist()


def test_the_paired_t_test_is_a_regression_with_clustered_errors():
    rng = np.random.default_rng(0)
    owner = groups(rng)
    a, b = hits(rng, owner, 3), hits(rng, owner, 2)
    gaps = np.mean([run.rows[:, 0] for run in a], 0) - np.mean([run.rows[:, 0] for run in b], 0)
    fit = sm.OLS(gaps, np.ones(len(gaps))).fit(cov_type="cluster", cov_kwds={"groups": owner}, use_t=True)
    found = inference.over_dialogues([run.by(owner) for run in a], [run.by(owner) for run in b])
    assert (found.value, found.p, *found.interval) == pytest.approx((*fit.params, *fit.pvalues, *fit.conf_int()[0]))


def test_with_one_target_a_dialogue_it_is_scipys_paired_test():
    a, b = np.random.default_rng(1).random((2, 30))
    assert inference.over_dialogues([Statistics.mean(a)], [Statistics.mean(b)]).p == pytest.approx(
        stats.ttest_rel(a, b).pvalue
    )


def test_the_test_over_seeds_is_welchs():
    a, b = [0.31, 0.35, 0.33, 0.38], [0.30, 0.29, 0.305]
    samples = CompareMeans(DescrStatsW(a), DescrStatsW(b))
    found = inference.over_seeds(a, b)
    assert found.p == pytest.approx(samples.ttest_ind(usevar="unequal")[1])
    assert found.interval == pytest.approx(samples.tconfint_diff(usevar="unequal"))


@given(st.lists(st.tuples(*[st.lists(st.sampled_from("abc"), max_size=5)] * 2), min_size=1, max_size=4))
def test_the_bleu_formula_for_resamples_is_sacrebleus(pairs):
    statistics = bleu.corpus(*zip(*pairs, strict=True), 3)
    assert FORMULAS["bleu"](statistics.totals()) == pytest.approx(statistics.value)


def null_p(kind, rng):
    owner = groups(rng, 30 if kind in (*TEXT_METRICS, "coverage") else DIALOGUES)
    if kind == "seeds":
        return inference.over_seeds(rng.normal(0.2, 0.01, 5).tolist(), rng.normal(0.2, 0.02, 5).tolist()).p
    if kind == "mean":
        sides = [hits(rng, owner, seeds) for seeds in (3, 1)]
    elif kind == "coverage":
        rows = [(0, 2000, 1)] * len(owner)
        sides = [
            [Statistics.of("coverage", rows, rng.integers(2000, size=(len(owner), 10)).tolist())] for _ in range(2)
        ]
    elif kind == "f1":
        rates = rng.gamma(2, size=(2, DIALOGUES, 3)) * [2, 0.4, 0.4]
        sides = [
            [Statistics.of("f1", rng.poisson(r[owner])) for _ in range(n)] for r, n in zip(rates, (2, 1), strict=True)
        ]
    else:
        wanted = texts(rng, owner)
        sides = [[TEXT_METRICS[kind](texts(rng, owner), wanted)] for _ in range(2)]
    return inference.over_dialogues(*([run.by(owner) for run in side] for side in sides)).p


@pytest.mark.parametrize("kind", ["mean", "f1", "bleu", "distinct", "coverage", "seeds"])
def test_with_no_real_difference_a_test_rejects_one_time_in_twenty(kind, monkeypatch):
    monkeypatch.setattr(randomisation, "TRIALS", 1024)
    rng = np.random.default_rng(0)
    assert 0.03 <= np.mean([null_p(kind, rng) < 0.05 for _ in range(1000)]) <= 0.07


def test_those_simulations_would_catch_a_test_that_ignores_dialogues():
    rng = np.random.default_rng(0)
    owners = [groups(rng) for _ in range(300)]
    assert np.mean([inference.over_dialogues(hits(rng, o, 3), hits(rng, o, 1)).p < 0.05 for o in owners]) > 0.1


def test_a_p_value_from_resampling_is_never_zero():
    a, b = (Statistics.of("f1", [[9, wrong + place % 2, 0] for place in range(50)]) for wrong in (0, 7))
    assert inference.over_dialogues([a], [b]).p == 1 / (1 + randomisation.TRIALS)


@pytest.mark.parametrize(
    ("found", "remark"),
    [
        (inference.over_dialogues([Statistics.mean([0, 1])], [Statistics.mean([0, 1])]), "identical"),
        (inference.over_dialogues([Statistics.mean([1, 1])], [Statistics.mean([0, 0])]), "zero variance"),
        (inference.over_dialogues([Statistics.mean([1])], [Statistics.mean([0])]), "one dialogue"),
        (inference.over_dialogues(*[[Statistics.of("f1", [[1, 0, 2], [3, 1, 0]])]] * 2), "identical"),
        (inference.over_seeds([0.1], [0.2, 0.3]), "one seed"),
        (inference.over_seeds([0.1] * 3, [0.2] * 3), "zero variance"),
    ],
)
def test_what_cannot_be_tested_gets_a_plain_statement(found, remark):
    assert (found.p, found.interval) == (None, None)
    assert remark in found.remark


def test_fleiss_kappa_by_hand():
    # Agreement 3/4; by chance (3/8)² + (5/8)² = 17/32.
    assert fleiss_kappa([[1, 1], [1, 3], [3, 3], [3, 3]]) == pytest.approx((3 / 4 - 17 / 32) / (1 - 17 / 32))
    assert fleiss_kappa([[1], [2]]) is fleiss_kappa([[2, 2], [2, 2]]) is None


@pytest.mark.parametrize(("dialogues", "comparisons"), [(5, 1), (60, 1), (60, 7), (1342, 9)])
def test_the_detectable_difference_is_statsmodels_effect_size_at_holms_first_level(dialogues, comparisons):
    a, b = np.random.default_rng(0).random((2, dialogues))
    found = inference.over_dialogues([Statistics.mean(a)], [Statistics.mean(b)]).detectable(comparisons)
    power = TTestPower().power(
        found / np.std(a - b, ddof=1), dialogues, alpha=0.05 / comparisons / 2, alternative="larger"
    )
    assert power == pytest.approx(0.8)


def test_a_detectable_difference_between_seeds_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    spread = stats.zscore(np.arange(8.0), ddof=1)
    gap = inference.over_seeds(spread, spread).detectable(1)
    found = stats.ttest_ind(rng.normal(gap, size=(8, 4000)), rng.normal(size=(8, 4000)), equal_var=False).pvalue < 0.05
    assert found.mean() == pytest.approx(0.8, abs=0.025)
    assert inference.over_seeds([0.1], [0.2]).detectable(1) is None
