"""The installed command, as users call it."""

import json
import os

import pytest

from support import ROOT, bench

IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_the_main_job_from_the_repository_root(tmp_path):
    """There, our `datasets` folder could be taken for Hugging Face's package."""
    command = ("run", "--systems", "dcrs,unicrs", "--preset", "smoke", "--limit", 5, "--out", tmp_path)
    first = bench(*command, cwd=ROOT)
    assert first.returncode == 0, first.stderr
    for expected in ("dcrs", "unicrs", "popularity", "recent", "constant", "novel", "synthetic", "smoke", "distilgpt2"):
        assert expected in first.stdout

    again = bench(*command, cwd=ROOT, env=os.environ | IMPORTS)
    assert again.stdout == first.stdout
    assert "torch" not in imported(again)
    assert bench(*command, "--dry-run").stdout.count(": done") == 7

    reported = bench("report", tmp_path, "--format", "json", env=os.environ | IMPORTS)
    needed = {"system", "dataset", "task", "protocol", "metric", "mean", "n", "seeds", "signature"}
    assert json.loads(reported.stdout)[0].keys() >= needed
    assert "torch" not in imported(reported)


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["list", "dcrs"], ["data", "demo-movies"]])
def test_looking_around_imports_no_torch(arguments):
    result = bench(*arguments, env=os.environ | IMPORTS)
    assert result.returncode == 0
    assert "typer" in imported(result)
    assert not imported(result) & {"torch", "transformers", "faiss"}


def test_the_flags_are_made_without_the_data_model():
    assert not imported(bench("run", "--help", env=os.environ | IMPORTS)) & {"crsbench.datasets", "numpy"}


@pytest.mark.parametrize(("kind", "name"), [("systems", "dcrs"), ("datasets", "redial"), ("metrics", "ndcg@10")])
def test_list_as_json(kind, name):
    assert name in [row["name"] for row in json.loads(bench("list", kind, "--format", "json").stdout)]


def test_a_missing_model_fails_its_runs_only(tmp_path):
    arguments = ("--set", f"language_model={tmp_path}/absent", "--preset", "smoke", "--tasks", "respond")
    result = bench("run", "--systems", "unicrs", *arguments, "--out", tmp_path)
    assert result.returncode == 1
    assert "Cannot load the model" in result.stdout
    assert "constant" in result.stdout
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run", "--systems"),
        ("run --systems dcsr", "Did you mean 'dcrs'?"),
        ("run --systems recent --datasets redail", "Did you mean 'redial'?"),
        ("run --systems recent --tasks respond", "recent does only recommend"),
        ("run --systems dcrs --set demonstration=3", "Did you mean 'demonstrations'?"),
        ("run --systems dcrs --set demonstrations=0", "demonstrations: Input should be greater than 0"),
        ("run --systems dcrs --set demonstrations", "KEY=VALUE"),
        ("run --systems dcrs --set demonstrations=1 --sweep demonstrations=2,3", "both set and swept"),
        ("run --systems recent --preset tiny", "Unknown preset"),
        ("run --systems recent --seeds 0", "seeds"),
        ("run --systems recent --seeds many", "seeds: it must be a whole number"),
        ("judge --sheets a.csv", "--sheets needs --agreement"),
        ("export --dataset demo-movies --task recomend", "Did you mean 'recommend'?"),
        ("run --systems recent --split train", "'test' or 'valid'"),
        ("run --systems recent --device tpu", "Unknown device"),
        ("run --config absent.toml", "absent.toml"),
        ("data redial --data-dir absent", "absent does not exist"),
        ("report", "no runs under"),
        ("list sistems", "Did you mean 'systems'?"),
    ],
)
def test_bad_usage_gets_one_message_and_status_2(tmp_path, command, message):
    result = bench(*command.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not any(tmp_path.iterdir())
