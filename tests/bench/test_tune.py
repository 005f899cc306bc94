"""`bench tune`, on a plug-in whose validation score is known for each setting."""

import json
import tomllib
from statistics import fmean

import pytest

from crsbench.bench import check, compare, report, run, score, tune
from crsbench.bench.analysis.results import gather, stored_runs
from crsbench.bench.analysis.view import View
from crsbench.bench.reports.figures.charts import charts
from crsbench.bench.run.curves import CurveLog, PoorTrial
from crsbench.bench.tune.sampling import next_point
from crsbench.bench.tune.space import Range
from crsbench.bench.tune.trials import Trial, medians
from crsbench.datasets import InputError
from crsbench.metrics import Metric
from crsbench.systems.progress import Progress
from support import bench, means, write_lines

ITEMS = [f"i{number}" for number in range(12)]
PLUGIN = """
import os
from pathlib import Path

from crsbench.systems import Ranking, Settings, Stage, System
from pydantic import model_validator


class Knobs(Settings):
    place: int = 5
    rate: float = 0.5
    mode: str = "plain"
    epochs: int = 0
    api_key: str = ""

    @model_validator(mode="after")
    def fits(self):
        if (self.place, self.mode) == (2, "clash"):
            raise ValueError("place 2 does not go with clash")
        return self


class Knob(System):
    '''Validation dialogues want i0, which it puts at `place`. Test dialogues want i1, which it puts opposite.'''

    tasks = ("recommend", "respond")
    settings_type = Knobs

    @classmethod
    def unread_settings(cls, settings, task):
        return ["place", "rate", "mode"] if task == "respond" else []

    def fit(self, data, context):
        settings = self.settings
        if os.environ.get("INTERRUPT_AT") == str(settings.place):
            raise KeyboardInterrupt
        if settings.mode == "broken" and not os.environ.get("MENDED"):
            raise RuntimeError("it is broken")
        context.cache.get(Stage("shared", 1, {}), lambda folder: log("shared"))
        context.cache.get(Stage("own", 1, settings.model_dump()), lambda folder: self.train(context))
        self.ranking = [f"i{number}" for number in range(2, 12)]
        for place, item in sorted([(settings.place, "i0"), (11 - settings.place, "i1")]):
            self.ranking.insert(place, item)

    def train(self, context):
        history = []
        for epoch in range(1, self.settings.epochs + 1):
            log(f"epoch {self.settings.place}")
            history.append({"loss": 1 / epoch, "validation": epoch - self.settings.place})
            context.progress.curve("knob", history, self.settings.epochs)

    def predict(self, queries):
        log(f"{queries[0].dialogue[:-1]} {self.settings.place}")
        return [Ranking(self.ranking) for _ in queries]


def log(line):
    with open(os.environ["KNOB_LOG"], "a") as file:
        print(line, file=file)
"""


def dialogues(split, item, count=3):
    return [
        row
        for number in range(count)
        for row in (
            {"dialogue": f"{split}{number}", "speaker": "user", "text": f"Something for {split} {number}, please."},
            {"dialogue": f"{split}{number}", "speaker": "assistant", "text": "Try this.", "items": [item]},
        )
    ]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The working folder, with the plug-in and the dataset `shop`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KNOB_LOG", str(tmp_path / "log"))
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "knob.py").write_text(PLUGIN)
    (folder := tmp_path / "shop").mkdir()
    write_lines(folder / "items.jsonl", [{"id": id, "title": f"Thing {id}"} for id in ITEMS])
    for split, item in (("train", "i2"), ("valid", "i0"), ("test", "i1")):
        write_lines(folder / f"{split}.jsonl", dialogues(split, item))
    return tmp_path


def search(space, **options):
    usual = {"datasets": "shop", "metric": "mrr@50", "out": "runs", "quiet": True}
    return tune("knob.py:Knob", search=space, **usual | options)


def run_knob(**options):
    return run("knob.py:Knob", **{"datasets": "shop", "tasks": "recommend", "out": "runs", "quiet": True} | options)


def logged(shop, start):
    return [line for line in (shop / "log").read_text().splitlines() if line.startswith(start)]


def outcomes(result):
    return [(trial["settings"], trial["state"], trial["score"]) for trial in result.trials]


def test_the_winner_is_chosen_on_validation_data_and_alone_meets_the_test_set(shop):
    result = search({"place": "1..4"}, seeds=2)
    scores = {trial["settings"]["place"]: trial["score"] for trial in result.trials}
    assert scores == pytest.approx({"1": 1 / 2, "2": 1 / 3, "3": 1 / 4, "4": 1 / 5})  # 20 trials were allowed
    assert len(result.trials) == 4
    assert set(logged(shop, "test")) == {"test 1"}  # though 4 would do better there
    assert means(result, "mrr@50")["Knob-tuned"] == pytest.approx(1 / 11)
    assert {row["seeds"] for row in result.rows} == {2}
    assert logged(shop, "shared") == ["shared"]

    (config,) = result.configs
    assert tomllib.loads(config.read_text())["set"] == {"place": 1}
    assert run(config=config, out="elsewhere", quiet=True).rows == result.rows
    for folder in ("runs", "elsewhere"):
        (row,) = (row for row in report(folder, appendix=True).rows if row["system"] == "Knob-tuned")
        assert (row["trials"], row["search_space"]) == (4, {"place": "1 to 4"})


def test_a_search_starts_from_the_preset_and_can_leave_the_test_set_alone(shop):
    result = search({"place": "0..9", "rate": "log:0.01..1"}, trials=2, split="valid")
    assert result.trials[0]["settings"] == {"place": "5", "rate": "0.5"}
    assert not logged(shop, "test")


def test_an_interrupted_or_extended_search_is_the_unbroken_one(shop, monkeypatch):
    space = {"place": "0..11", "rate": "0..1"}
    unbroken = search(space, trials=8, out="unbroken")
    before = len(logged(shop, "valid"))
    places = [trial["settings"]["place"] for trial in unbroken.trials]
    with monkeypatch.context() as patch:
        patch.setenv("INTERRUPT_AT", places[2])
        with pytest.raises(KeyboardInterrupt):
            search(space, trials=4)
    assert len(search(space, trials=4).trials) == 4
    assert outcomes(search(space, trials=8)) == outcomes(unbroken)
    assert len(logged(shop, "valid")) == 2 * before
    fewer = search(space, trials=3)
    assert tomllib.loads(fewer.configs[0].read_text())["tuned"]["trials"] == 8
    assert "reused 8 trials" in fewer.reused[0]


def test_another_space_data_or_code_starts_another_search(shop):
    def counts(space="1..2"):
        result = search({"place": space})
        tuned = tomllib.loads(result.configs[0].read_text())["tuned"]
        return tuned["trials"], tuned["other_trials"], any("search" in line for line in result.reused)

    assert counts() == (2, 0, False)
    assert counts() == (2, 0, True)
    assert counts("3..5") == (3, 2, False)
    (shop / "knob.py").write_text(PLUGIN + "\nEDITED = True\n")
    assert counts() == (2, 5, False)
    write_lines(shop / "shop" / "valid.jsonl", dialogues("valid", "i1"))
    assert counts() == (2, 0, False)
    assert logged(shop, "test")[-1] == "test 2"


def test_a_failed_trial_never_wins_and_is_tried_again(shop, monkeypatch):
    space = {"place": [3, 2], "mode": "broken,clash"}
    result = search(space)
    assert sorted(trial["state"] for trial in result.trials) == ["complete", "failed", "failed", "failed"]
    assert [trial["settings"] for trial in result.trials if trial["is_winner"]] == [{"place": "3", "mode": "clash"}]
    assert all(cause in str(result) for cause in ("it is broken", "does not go with"))
    assert "4 (3 failed)" in str(report("runs", appendix=True))
    monkeypatch.setenv("MENDED", "1")
    assert [t["settings"] for t in search(space).trials if t["is_winner"]] == [{"place": "2", "mode": "broken"}]


def test_without_a_complete_trial_there_is_no_winner(shop):
    flags = "--systems knob.py:Knob --datasets shop --set mode=broken --search place=1,2 --out runs"
    done = bench("tune", *flags.split())
    assert done.returncode == 1
    assert "has no winner" in done.stdout
    assert not list(shop.rglob("*.toml"))


def test_poor_trials_are_stopped_early(shop):
    result = search({"place": "0..11"}, set={"epochs": 6}, trials=9)
    complete = []
    for trial in result.trials:
        place, ranked = int(trial["settings"]["place"]), sorted(complete)
        is_poor = len(ranked) >= 4 and place > (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2
        assert trial["state"] == ("stopped early" if is_poor else "complete")
        assert logged(shop, "epoch").count(f"epoch {place}") == (2 if is_poor else 6)
        complete += [] if is_poor else [place]
    assert len(complete) < 9
    assert not result.failures
    assert not report("runs", split="valid").failures
    full = search({"place": "0..11"}, set={"epochs": 6}, trials=9, full_trials=True)
    assert {trial["state"] for trial in full.trials} == {"complete"}


def test_the_stopping_rule_goes_by_the_best_epoch_and_spares_the_last():
    curves = [[1, 4, 0], [2, 5, 0], [3, 6, 0], [4, 7]]
    trials = [
        Trial(number=1, point={}, drawn_after=0, state="complete", curves={"a": [{"validation": v} for v in curve]})
        for curve in curves
    ]
    assert medians(trials) == {"a": [2.5, 5.5]}
    log = CurveLog(Progress(), medians(trials))
    log.curve("a", [{"validation": 6}, {"validation": 0}], 3)
    log.curve("a", [{"validation": 0}, {"validation": 0}], 2)
    with pytest.raises(PoorTrial):
        log.curve("a", [{"validation": 5}, {"validation": 0}], 3)


@pytest.mark.parametrize(("better", "sign"), [("higher", -1), ("lower", 1)])
def test_the_sampler_closes_in_on_the_best_value(better, sign):
    metric = Metric()
    metric.better = better
    space, trials = {"x": Range(0.0, 1.0, is_log=False)}, []
    for number in range(25):
        point = next_point(space, trials, metric)
        trials.append(
            Trial(number=number, point=point, drawn_after=0, state="complete", score=sign * abs(point["x"] - 0.8))
        )
    assert sorted(int(4 * trial.point["x"]) for trial in trials[1:5]) == [0, 1, 2, 3]
    assert fmean(abs(trial.point["x"] - 0.8) for trial in trials[-12:]) < 0.2  # chance would give 0.34


@pytest.mark.parametrize("where", ["jobs = 2", 'executor = "slurm"\n[slurm]\ncluster = "local"\nparallel = 2'])
def test_workers_run_the_trials(shop, where):
    (shop / "search.toml").write_text(f"{where}\n[tune]\ntrials = 2\n[tune.search]\nplace = [1, 2]\n")
    result = search(None, config="search.toml")
    assert sorted(trial["score"] for trial in result.trials) == pytest.approx([1 / 3, 1 / 2])
    assert means(result, "mrr@50")["Knob-tuned"] == pytest.approx(1 / 11)


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        ({}, {}, "Name a setting to search"),
        ({"plaec": "1..3"}, {}, "Did you mean 'place'"),
        ({"place": "3..1"}, {}, "from a lower number"),
        ({"place": "0.5..3"}, {}, "whole number"),
        ({"place": "1-3"}, {}, "neither a range nor choices"),
        ({"rate": "0...1"}, {}, "neither a range nor choices"),
        ({"place": "1..3,5"}, {}, "a range among other values"),
        ({"place": "1,x"}, {}, "whole number"),
        ({"rate": "1,1.0"}, {}, "all the same"),
        ({"rate": "log:0..1"}, {}, "above 0"),
        ({"mode": "1..3"}, {}, "not a number"),
        ({"place": "1..3"}, {"set": {"place": 2}}, "both set and searched"),
        ({"place": "1..3"}, {"tasks": "respond"}, "reads none of the searched settings"),
        ({"place": "1..3"}, {"metric": "em"}, "recommend has no em"),
        ({"place": "1..3"}, {"metric": "p95"}, "cannot choose a winner"),
        ({"place": "1..3"}, {"output": "best.json"}, "best.toml"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(shop, space, options, cause):
    with pytest.raises(InputError, match=cause):
        search(space, **options)
    assert not (shop / "runs").exists()


def test_a_limit_on_calls_holds_for_the_whole_search_which_goes_on_later(server, out):
    options = {"search": {"temperature": [0.1, 0.2, 0.3]}, "llm": server.llm(), "limit": 4, "out": out, "quiet": True}
    stopped = tune("nl2api", max_calls=6, **options)
    assert len(server.asked) == 6
    assert [trial["state"] for trial in stopped.trials] == ["complete", "paused"]
    assert "no winner" in stopped.failures[0]
    assert not stopped.configs
    assert not tune("nl2api", **options).failures
    assert len(server.asked) == 3 * 4 + 4


def test_no_secret_is_stored(shop):
    result = search({"api_key": "sk-first-secret,sk-second-secret"}, tasks="recommend")
    stored = "".join(path.read_text() for path in (shop / "runs").rglob("*") if path.is_file())
    assert "-secret" not in stored + str(result)
    assert "Secrets are hidden in api_key" in result.configs[0].read_text()


def test_validation_runs_stay_out_of_test_tables(shop):
    search({"place": "1..2"}, tasks="recommend")
    run_knob(split="valid", set={"place": 7})
    usual = report("runs")
    assert {row["split"] for row in usual.rows} == {"test"}
    assert "(validation)" not in usual.render("latex")
    assert "--split valid" in usual.omissions[0]
    assert means(report("runs", split="valid"), "mrr@50").keys() >= {f"Knob [place={place}]" for place in (1, 2, 7)}
    assert "(valid)" not in str(compare("recent", "popularity", folder="runs"))
    assert "(test)" not in str(compare("recent", "popularity", folder="runs", split="valid"))
    check("baseline.json", "runs", update=True)
    assert "place=2" not in (shop / "baseline.json").read_text()


def test_a_table_says_how_its_rows_were_tuned(shop):
    budgets, test_set = "unlike tuning budgets", "run on the test set"
    alone = search({"place": "1..3"}, tasks="recommend")
    assert not any(words in str(alone) for words in (budgets, test_set))
    run_knob(label="Plain")
    latex = report("runs").render("latex")
    assert "3 for Knob (tuned), none for Plain" in latex
    assert f"{test_set}: 2 of Knob" in latex
    assert f"{test_set}: 4 of Knob" in str(run_knob(sweep={"place": [8, 9]}))
    assert f"{test_set}: 4 of Knob" in report("runs", systems="Plain").render("latex")
    run_knob(sweep={"place": [8, 9]}, split="valid")
    assert "5 for Knob-tuned, 2 for Plain" in str(report("runs", systems="Knob-tuned,Plain"))


def test_a_name_that_only_the_other_split_has_is_refused_with_that_cause(shop):
    run_knob(label="Final")
    run_knob(label="Draft", split="valid")
    with pytest.raises(InputError, match="Draft has runs only on the valid split"):
        report("runs", systems="Final,Draft")
    with pytest.raises(InputError, match="Final has runs only on the test split"):
        compare("Draft", "Final", folder="runs", split="valid")


def test_a_winner_that_is_changed_by_hand_is_not_passed_off_as_the_searchs(shop):
    (config,) = search({"place": "1..2", "rate": "0..1"}, tasks="recommend", trials=2).configs
    run(config=config, out="same", set={"epochs": 1}, quiet=True)
    assert "by hand" not in str(report("same")) + str(report("same", appendix=True))
    run(config=config, out="changed", set={"place": 9}, quiet=True)
    for by in (None, "popularity"):
        assert "by hand after their search: place of Knob (tuned)" in report("changed", by=by).render("latex")
    assert "but place then changed by hand" in report("changed", appendix=True).render("latex")


def test_the_budget_of_outside_predictions_is_unknown(shop):
    write_lines(shop / "theirs.jsonl", [{"id": f"test{number}:1", "items": ITEMS} for number in range(3)])
    score("theirs.jsonl", dataset="shop", task="recommend", name="Theirs", out="runs")
    run_knob(label="Plain")
    assert "unlike tuning budgets" not in str(report("runs"))
    search({"place": "1..3"}, tasks="recommend")
    assert "3 for Knob-tuned, unknown for Theirs" in str(report("runs", systems="Theirs,Knob-tuned"))
    assert "made elsewhere" in str(report("runs", appendix=True))


def test_an_appendix_takes_a_layouts_names_but_not_its_caption_or_label(shop):
    search({"place": "1..2"}, tasks="recommend")
    names = {"Knob-tuned": {"latex": r"K$_{1/2}$", "text": "Half"}}
    layout = {"caption": "Main results.", "label": "tab:main", "names": names}
    latex = report("runs", layout=layout, appendix=True).render("latex")
    assert latex.count(r"K$_{1/2}$") == 3
    assert not any(words in latex for words in ("Half", "Main results", "tab:main"))


def test_a_papers_table_says_that_test_dialogues_were_trained_on(shop):
    leak = "in its training data too"
    assert leak not in run_knob().render("latex")
    write_lines(shop / "shop/train.jsonl", dialogues("train", "i2") + dialogues("test", "i1", count=1))
    run_knob()
    assert all(leak in report("runs", by=by).render("latex") for by in (None, "turn"))
    assert leak not in run_knob(split="valid").render("latex")


def test_a_winners_training_time_leaves_out_the_seed_that_its_trial_trained(shop):
    search({"place": "1..2"}, tasks="recommend", seeds=2)
    for seed, seconds in enumerate([0, 120]):
        (path,) = shop.glob(f"runs/shop/recommend/Knob-seed{seed}-*/run.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": {"fit": seconds}}))
    assert report("runs", appendix=True, systems="Knob-tuned").rows[0]["training_minutes"] == 2


def test_curves_are_kept_with_a_run_whose_stage_was_cached_and_are_drawn(shop):
    for out in ("cold", "warm"):
        run_knob(set={"epochs": 2}, out=out)
        (record,) = (shop / out).glob("*/*/Knob-seed0-*/run.json")
        curve = [{"loss": 1, "validation": -4}, {"loss": 0.5, "validation": -3}]
        assert json.loads(record.read_text())["curves"] == {"knob": curve}
    assert len(logged(shop, "epoch")) == 2
    drawn = {chart.name: chart for chart in charts(gather(stored_runs("warm")).tables, View())}
    (points,) = drawn["shop-test-recommend-standard-validation-knob"].series.values()
    assert [(point.x, point.y) for point in points] == [(1, -4), (2, -3)]
    assert sum("knob" in name for name in drawn) == 2
