"""Paths, settings and outputs as people type them."""

import errno
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from crsbench.bench import check, export, export_sheet, report, run
from crsbench.datasets import InputError
from support import BENCH, FAULTS, asked, bench, means

NEEDY = """
from crsbench.systems import Response, Settings, System

class Own(Settings):
    word: str
    times: int = 1

class Needy(System):
    tasks = ("respond",)
    settings_type = Own

    def fit(self, data, context):
        pass

    def predict(self, queries):
        return [Response(self.settings.word * self.settings.times) for _ in queries]
"""


def test_version():
    assert bench("--version").stdout == f"crsbench {version('crsbench')}\n"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    run("popularity,constant", config=FAULTS / "tilde.toml")
    assert report("~/oc").figures("~/figures")
    check("~/b.json", "~/oc", update=True)
    assert check("~/b.json", "~/oc").passed
    export("~/export", dataset="demo-movies", task="respond")
    export_sheet("~/sheet.csv", "~/key.json", folder="~/oc")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize("flags", [["r.pdf"], ["r.xlsx"], ["r.yaml"], ["r.pdf", "--format", "latex"]])
def test_an_ending_that_is_no_format_of_ours_is_refused_with_the_formats(study, tmp_path, flags):
    done = bench("report", study, "--output", *flags, cwd=tmp_path)
    assert (done.returncode, "markdown (.md), csv, json" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_sheet_is_not_written_as_a_workbook(study, tmp_path):
    with pytest.raises(InputError, match=r"end its name in \.csv"):
        export_sheet(tmp_path / "sheet.xlsx", tmp_path / "key.json", folder=study)
    assert not any(tmp_path.iterdir())


def test_a_setting_with_no_default(tmp_path, out):
    (tmp_path / "needy.py").write_text(NEEDY)
    system = f"{tmp_path}/needy.py:Needy"
    assert means(run(system, set={"word": "Enjoy <movie>"}, out=out), "rouge-l")["Needy [word=Enjoy <movie>]"] > 0
    assert "(required)" in bench("list", system).stdout
    with pytest.raises(InputError, match=r"no default\. Add --set word=VALUE"):
        run(system, out=out)
    with pytest.raises(InputError, match="times: it must be a number, not true"):
        run(system, set={"word": "a", "times": True}, out=out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seeds = true", "seeds: it must be a number, not true"),
        ("[profile]\nbatch_sizes = [true]", "batch_sizes: it must be a number"),
        ("seeds = 1.5", "seeds: it must be a whole number"),
        ("[set]\nText = 'a'\ntext = 'b'", "a setting twice"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(tmp_path, out, line, message):
    (tmp_path / "c.toml").write_text(line)
    with pytest.raises(InputError, match=message):
        run("constant", config=tmp_path / "c.toml", out=out)


def test_an_unknown_option_is_told_only_the_options_for_users(tmp_path, out):
    (tmp_path / "c.toml").write_text("dry_run = true")
    with pytest.raises(InputError, match="Choose from: allow_code, commit, ") as refusal:
        run("constant", config=tmp_path / "c.toml", out=out)
    assert "for_workers" not in str(refusal.value)


def test_two_sweeps_of_one_setting_are_joined(out):
    done = bench("run", "--systems", "constant", "--sweep", "text=a", "--sweep", "text=b", "--dry-run", "--out", out)
    assert [line.partition(" ·")[0] for line in done.stdout.splitlines()] == ["constant [text=a]", "constant [text=b]"]


def test_extractors_without_exemplars_need_no_training_file(server, out):
    server.model = lambda messages: '{"price": "<=500"}'
    result = run("nl2api,nl2api-2s,operatorllm", datasets=FAULTS / "washers", llm=server.llm(), out=out)
    assert asked(result, "em") == {"nl2api": 0.4, "nl2api-2s": 0.4, "operatorllm": 0}
    assert "such as" not in server.asked[0][0][1]
    with pytest.raises(InputError, match="needs labelled dialogues"):
        run("nl2api-icl", datasets=FAULTS / "washers", llm=server.llm(), out=out)


def test_a_prompt_file_with_the_wrong_ending_is_refused(server, tmp_path, out):
    (tmp_path / "nl2api.j2").touch()
    (tmp_path / "rules.j2.txt").touch()
    with pytest.raises(InputError, match=r"rules\.j2\.txt would not be read"):
        run("nl2api", llm=server.llm(), set={"prompts": str(tmp_path)}, out=out)


def test_a_write_that_fails_names_the_file(out, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert "labels.jsonl: No space left on device." in run("constant", out=out).failures[0]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_result_that_cannot_be_printed_says_so():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([BENCH, "list"], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode != 0, "standard output: No space left" in done.stderr) == (True, True)
