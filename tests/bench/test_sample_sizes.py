"""Each score's `n` is what its metric scored."""

from collections import Counter

import pytest

from crsbench.bench import compare, report, run
from crsbench.bench.analysis.results import gather, stored_runs
from crsbench.bench.analysis.sample_size import sample_size
from crsbench.datasets import examples
from crsbench.metrics.registry import find_metric
from support import FIXTURES, altered, only

METRICS = """
from crsbench.metrics import Metric

class Targets(Metric):
    task = "recommend"

    def measure(self, case):
        return (sum(rank <= 10 for rank in case.ranks), len(case.ranks)) if case.dialogue[-1] in "012" else None

class Examples(Targets):
    def measure(self, case):
        return min(case.ranks) <= 10 if case.dialogue[-1] in "012" else None

class OwnFormula(Targets):
    def aggregate(self, totals):
        return (totals[0] / totals[1]) ** 0.5

class Weighted(Targets):
    def measure(self, case):
        return (0.1, 0.37) if case.dialogue[-1] in "012" else None
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "part.py").write_text(METRICS)
    return tmp_path / "part.py"


@pytest.fixture(scope="module")
def scored(demo):
    """The examples of the standard protocol that the plug-ins do not leave out."""
    asked = examples(demo.splits["test"], "recommend")
    return [each for each in asked if each.query.speaker == "recommender" and each.query.dialogue[-1] in "012"]


@pytest.mark.parametrize("name", ["Targets", "Examples", "OwnFormula", "Weighted"])
def test_a_plugin_that_leaves_examples_out_has_its_own_n_in_every_format(study, file, scored, name):
    n = sum(len(each.targets) if name == "Targets" else 1 for each in scored)
    options = {"protocol": "standard", "metrics": f"recall@10,{file}:{name}"}
    for result in (report(study, systems="recent", **options), compare("strong", "recent", folder=study, **options)):
        assert [row["n"] for row in result.rows] == [110, n]
        for format in ("table", "markdown", "html", "latex"):
            shown = [line for line in result.render(format).splitlines() if not line.startswith("%")]
            assert f"n is not 110 everywhere: it is {n} in {name}." in " ".join(shown)


def test_so_has_each_of_its_slices(study, file, scored):
    expected = Counter(str(len(each.query.turns)) for each in scored for _ in each.targets)
    result = report(study, systems="recent", protocol="standard", metrics=f"{file}:Targets", by="turn-number")
    assert {row["slice"]: row["n"] for row in result.rows} == expected
    assert all(f"(n = {n})" in str(result) for n in expected.values())


def test_a_table_whose_scores_all_have_its_n_says_nothing_more(study):
    assert "everywhere" not in str(report(study))


def test_success_without_a_leak_is_over_each_systems_own_talks_without_one(out):
    run("recent", tasks="converse", limit=6, rounds=2, simulator="silent", out=out)
    source, leaks = only(out, "recent-*"), iter([True, True])

    def leak(label, talk):
        talk["leaked"] = next(leaks, False)

    altered(source, source.with_name("leaky"), leak, system="leaky", label="leaky")
    result = report(out, systems="leaky,recent", metrics="success,success-without-leak", protocol="standard")
    assert [row["n"] for row in result.rows] == [9, 7, 9, 9]
    assert "it is 7 (leaky) in without a leak" in str(result)


def test_a_profiles_figures_are_over_its_requests():
    tables = gather(stored_runs(FIXTURES / "format-2" / "runs")).tables
    table, entry = next((table, entry) for table in tables for entry in table.entries if entry.profile)
    assert (sample_size(entry, find_metric("p50"), table), table.n) == (5, 10)
