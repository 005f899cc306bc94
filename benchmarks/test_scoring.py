"""`bench score` and `bench run` on real data, each beside what a user would do instead. The cache is warm."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from crsbench.bench import export, run
from crsbench.datasets import examples, load
from crsbench.datasets.builtin.downloads import fetch, pinned
from crsbench.datasets.builtin.redial import ReDial
from growth import warm_baselines
from support import bench, lines

pytestmark = pytest.mark.usefixtures("empty_cache")


def peer(*arguments):
    subprocess.run([sys.executable, "-P", Path(__file__).with_name("peers.py"), *arguments], check=True)


def score(file, dataset, task, out):
    done = bench("score", file, "--dataset", dataset, "--task", task, "--name", "mine", "--out", out)
    assert done.returncode == 0, done.stderr


def test_loading_redial(once, seconds, real, data_dir):
    real("redial")
    load("redial")
    parsing, _ = seconds(lambda: ReDial().parse(fetch("redial", pinned("redial"), data_dir)[0]))
    cached, _ = once(lambda: load("redial"))
    print(f"\nloading {cached:.2f} s, parsing {parsing:.2f} s")
    assert 8 * cached < parsing


def test_responses_beside_sacrebleu_and_rouge_score(once, seconds, real, check_file, tmp_path, out):
    responses, references = check_file("redial-ntrd-responses.txt"), tmp_path / "references.txt"
    asked = examples(real("redial").splits["test"], "respond")
    references.write_text("".join(f"{example.answer.masked}\n" for example in asked))
    warm_baselines("redial")
    ours, _ = once(lambda: score(responses, "redial", "respond", out))
    theirs, _ = seconds(lambda: peer("responses", responses, references))
    print(f"\nbench score {ours:.2f} s, the script {theirs:.2f} s")
    assert ours <= theirs


def test_a_trec_run_beside_pytrec_eval(once, seconds, real, tmp_path, out):
    rng, items = random.Random(0), [item.id for item in real("redial").catalogue]
    export(tmp_path, dataset="redial", task="recommend", qrels=True)
    with (tmp_path / "run.trec").open("w") as file:
        for query in lines(tmp_path / "queries.jsonl"):
            for rank, item in enumerate(rng.sample(items, 100), start=1):
                print(query["id"], "Q0", item, rank, f"{100 - rank + rng.random():.4f}", "mine", file=file)
    warm_baselines("redial")
    ours, _ = once(lambda: score(tmp_path / "run.trec", "redial", "recommend", out))
    theirs, _ = seconds(lambda: peer("trec", tmp_path / "run.trec", tmp_path / "qrels.txt"))
    print(f"\nbench score {ours:.2f} s, pytrec_eval {theirs:.2f} s")
    assert ours <= 3 * theirs


def test_multiwoz_states_beside_training_mentions(once, seconds, real, check_file, tmp_path, out):
    real("multiwoz-h")
    first, _ = seconds(lambda: score(check_file("multiwoz-dard-claude.json"), "multiwoz-h", "extract", tmp_path / "a"))
    ours, _ = once(lambda: score(check_file("multiwoz-pptod.json"), "multiwoz-h", "extract", out))
    print(f"\nbench score {ours:.2f} s, and {first:.2f} s when it must train and score mentions")
    assert ours < first / 4


def test_a_finished_run_beside_its_report(once, seconds, real, out):
    real("redial")
    run("recent", datasets="redial", out=out, quiet=True)
    ours, _ = once(lambda: bench("run", "--systems", "recent", "--datasets", "redial", "--out", out))
    report, _ = seconds(lambda: bench("report", out))
    print(f"\nbench run {ours:.2f} s, bench report {report:.2f} s")
    assert ours <= 2 * report
