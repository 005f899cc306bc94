"""Old results never pass for new."""

import json
import os
import py_compile
import re
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from crsbench.bench import check, compare, profile, report, run
from crsbench.datasets import InputError
from support import FAULTS, FIXTURES, ROOT, asked, bench, means, only

pytestmark = pytest.mark.usefixtures("empty_cache")
DATE = r"\d{4}-\d\d-\d\d \d\d:\d\d UTC"


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    return lambda name, to=None: shutil.copytree(FAULTS / name, tmp_path / (to or name))


def reverse(file):
    """An edit that keeps the size and the time, as a quick one can."""
    before = file.stat()
    file.write_text(file.read_text().replace("+1", "-1"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def mrr(system, out):
    return means(run(system, datasets=FAULTS / "shop", out=out), "mrr@50")


def test_a_users_bytecode_is_neither_trusted_nor_deleted(copy, out):
    folder = copy("lazy-import")
    bytecode = Path(py_compile.compile(folder / "h4.py"))
    compiled = bytecode.read_bytes()
    before = mrr(f"{folder}/s.py:S", out)["S"]
    reverse(folder / "h4.py")
    assert mrr(f"{folder}/s.py:S", out)["S"] < before
    assert bytecode.read_bytes() == compiled


@pytest.mark.parametrize(
    "line", ["from h4 import D", "from parts.front import D", "import importlib; D = importlib.import_module('h4').D"]
)
def test_editing_a_module_that_is_imported_inside_a_method_makes_a_new_run(copy, out, line):
    folder = copy("lazy-import")
    (folder / "parts").mkdir()
    (folder / "parts" / "front.py").write_text("from .back import D")
    (folder / "parts" / "back.py").write_text("from h4 import D")
    (folder / "s.py").write_text((folder / "s.py").read_text().replace("from h4 import D", line))
    before = mrr(f"{folder}/s.py:S", out)["S"]
    reverse(folder / "h4.py")
    assert means(report(out), "mrr@50")["S"] == before > mrr(f"{folder}/s.py:S", out)["S"]


def test_a_module_that_the_calling_program_imported_is_shared_until_it_is_edited(copy, out, monkeypatch):
    folder = copy("lazy-import")
    os.utime(folder / "h4.py", (0, 0))
    monkeypatch.syspath_prepend(folder)
    mrr(f"{ROOT}/examples/cooccurrence.py:Cooccurrence", out)  # sets aside any earlier test's h4
    import h4

    h4.D = -1
    changed_here = mrr(f"{folder}/s.py:S", out)["S"]
    (folder / "h4.py").write_text("D = 1")
    assert mrr(f"{folder}/s.py:S", out)["S"] > changed_here


def test_two_systems_each_get_their_own_module_of_one_name(copy, out):
    one, other = (f"{copy('lazy-import', name)}/s.py:S" for name in ("one", "other"))
    reverse(out.parent / "other" / "h4.py")
    scores = mrr([one, other], out)
    assert scores[one] > scores[other]


def test_a_reused_run_says_so_with_its_date_and_the_remedy(copy, out):
    folder = copy("data-file")
    command = ("run", "--systems", f"{folder}/s.py:S", "--datasets", FAULTS / "shop", "--out", out)
    first = bench(*command)
    assert "reused" not in first.stderr
    record = only(out, "S-*/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"started": "2020-02-03T04:05:06+00:00"}))
    again = bench(*command)
    assert "S · shop · recommend reused the run made on 2020-02-03 04:05 UTC" in again.stderr
    assert "add --fresh" in again.stderr
    fresh = bench(*command, "--fresh")
    assert ("reused" in fresh.stderr, fresh.stdout == first.stdout) == (False, True)


def test_stages_from_an_earlier_command_are_named_and_those_shared_within_one_are_not(out, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT_LOG", str(tmp_path / "log"))
    options = {"systems": f"{ROOT}/tests/doubles.py:Slow", "sweep": {"word": ["a", "b"]}}
    assert run(**options, out=out).reused == []
    first, second, _ = run(**options, out=tmp_path / "elsewhere").reused
    assert re.fullmatch(rf"Slow \[word=a\] · .* reused cached stages \(1, the oldest from {DATE}\)\.", first)
    assert second.startswith("Slow [word=b]")


def test_a_report_has_the_current_data_and_the_earlier_only_on_request(copy, out):
    shop = copy("shop")
    before = means(run("popularity", datasets=shop, out=out), "mrr@50")["popularity"]
    train = shop / "train.csv"
    train.write_text(train.read_text(encoding="utf-8").replace(",12000001", ",12000060"), encoding="utf-8")
    now = means(run("popularity", datasets=shop, out=out), "mrr@50")
    assert means(report(out), "mrr@50") == now
    assert "--all-versions shows them" in str(report(out))
    everything = report(out, all_versions=True, systems="popularity")
    both = means(everything, "mrr@50")
    assert sorted(both.values()) == sorted({before, now["popularity"]})
    assert re.search(f"was made on {DATE} and has been replaced", str(everything))
    assert compare(*both, folder=out, all_versions=True).rows


@pytest.mark.parametrize("same_folder", [True, False])
def test_a_check_on_stored_replies_says_so_first_and_the_rule_fails_it(server, tmp_path, same_folder):
    baseline, options = tmp_path / "b.json", {"llm": server.llm(), "limit": 12}
    run("nl2api", out=tmp_path / "runs", **options)
    assert check(baseline, tmp_path / "runs", update=True).reused == []
    assert check(baseline, tmp_path / "runs", require_fresh=True).passed

    server.model, out = lambda messages: "Broken.", tmp_path / ("runs" if same_folder else "new")
    assert asked(run("nl2api", out=out, **options), "em") == {"nl2api": 1}
    verdict = check(baseline, out)
    assert verdict.passed
    for text in (str(verdict), verdict.render("markdown")):
        assert text.lstrip("*").startswith("This check judged stored results")
        assert re.search(f"nl2api .*(stored LLM replies.*{DATE}|{DATE}.*stored LLM replies)", text)
        assert f"{datetime.now(UTC):%Y}" in text
    assert "stored LLM replies" in verdict.render("junit")
    done = bench("check", baseline, out, "--require-fresh")
    assert (done.returncode, "FAILED nl2api · demo-laptops · extract · standard · fresh" in done.stdout) == (1, True)

    run("nl2api", out=out, fresh=True, **options)
    failed = {row["what"] for row in check(baseline, out, require_fresh=True).rows if row["outcome"] == "failed"}
    assert failed == {"em", "f1", "fed"}


def test_the_rule_is_stored_and_a_profile_does_not_break_it(out, tmp_path):
    run("constant", out=out)
    profile("constant", requests=2, out=out)
    assert check(tmp_path / "b.json", out, update=True, require_fresh=True).passed
    run("constant", out=out)
    assert not check(tmp_path / "b.json", out).passed
    assert "--require-fresh" in (ROOT / "examples" / "github-workflow.yml").read_text()


def test_a_run_that_goes_on_names_what_it_kept(server, out):
    run("nl2api", llm=server.llm(), limit=6, max_calls=4, out=out)
    assert "stored LLM replies (4, the oldest" in " ".join(run("nl2api", llm=server.llm(), limit=6, out=out).reused)


def test_a_record_that_cannot_show_that_it_is_fresh_fails_the_rule():
    old = FIXTURES / "format-1"
    assert "does not say what it reused" in str(check(old / "baseline.json", old / "runs", require_fresh=True))


@pytest.mark.parametrize("name", ["catalogue", "labels", "predictions", "dialogues"])
def test_a_file_cut_at_a_lines_end_gives_no_report_and_is_repaired(out, name):
    whole = run("popularity", datasets=FAULTS / "shop", out=out).rows
    file = only(out, f"popularity*/{name}.jsonl")
    content = file.read_bytes()
    file.write_bytes(b"".join(content.splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="Run it again to repair it"):
        report(out).render("html")
    assert run("popularity", datasets=FAULTS / "shop", out=out).rows == whole
    assert file.read_bytes() == content
