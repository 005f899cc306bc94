"""A record says which command named it last, and those of earlier formats are migrated."""

import json
import shutil

import pytest

from crsbench.bench import profile, run, score
from crsbench.bench.store.folder import RunFolder
from crsbench.bench.store.migrations.runs import split_label
from support import FIXTURES, ROOT, only


def records(out, system):
    return [record for folder in RunFolder.under(out) if (record := folder.record()).system == system]


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_record_is_migrated_and_keeps_its_id(version):
    folders = RunFolder.under(FIXTURES / f"format-{version}" / "runs")
    assert folders
    for folder in folders:
        stored, record = json.loads((folder.path / "run.json").read_bytes()), folder.record()
        assert (stored["format_version"], record.format_version) == (version, 3)
        assert (record.command, record.sharded, record.labelled) == (stored["requested"], None, False)
        assert record.is_live == (record.system == "http")
        assert folder.path.name.endswith(record.id)
    assert version == 1 or any(folder.profile() for folder in folders)


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("Ours [new] (v2)", ("Ours [new] (v2)", {})),
        ("kbrd [graph.size=8, layers=[1, 2]]", ("kbrd", {"graph.size": "8", "layers": "[1, 2]"})),
        ("llm [k=1] [replies=template]", ("llm", {"k": "1", "replies": "template"})),
    ],
)
def test_an_earlier_label_is_split_into_its_name_and_changes(label, parts):
    assert split_label(label) == parts


def test_a_reused_run_of_format_2_is_stored_as_format_3(tmp_path):
    out = shutil.copytree(FIXTURES / "format-2" / "runs", tmp_path / "runs")
    before = next(record for record in records(out, "constant") if not record.seed)
    run("constant", limit=before.limit, out=out)
    stored = json.loads((RunFolder.of(before, out).path / "run.json").read_bytes())
    assert (stored["format_version"], stored["started"]) == (3, before.started)
    assert stored["command"] > before.command


def test_the_command_is_the_last_that_named_the_system(out):
    run("recent", seeds=2, limit=3, out=out)
    first, second = (record.command for record in records(out, "recent"))
    assert first == second != ""
    assert {record.command for record in records(out, "popularity")} == {""}
    profile("recent", requests=2, limit=3, quiet=True, out=out)
    assert [record.command for record in records(out, "recent")] == [first, first]
    run("recent,popularity", limit=3, out=out)
    again, untouched = (record.command for record in records(out, "recent"))
    assert (again > first, untouched, records(out, "popularity")[0].command) == (True, first, again)


def test_a_shard_and_outside_predictions_are_marked(out):
    for shard, is_sharded in (("1/2", True), (None, False)):
        run("constant", seeds=2, limit=3, shard=shard, out=out)
        assert records(out, "constant")[0].sharded == is_sharded
    named = records(out, "constant")[0].command
    file = only(out, "constant-seed0*/predictions.jsonl")
    score(file, dataset="demo-movies", task="respond", name="outside", limit=3, out=out)
    assert records(out, "outside")[0].command > records(out, "constant")[0].command == named


def test_a_live_system_is_marked(out, tmp_path):
    source = (ROOT / "examples" / "cooccurrence.py").read_text() + "\n\nclass Live(Cooccurrence):\n    is_live = True\n"
    (tmp_path / "live.py").write_text(source)
    run(f"{tmp_path}/live.py:Live", limit=3, out=out)
    assert [records(out, name)[0].is_live for name in ("Live", "popularity")] == [True, False]
