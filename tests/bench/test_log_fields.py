"""A log's fields stay in the log, unless they are asked for."""

import json
import shutil

import pytest

from crsbench.bench import check, report, run, score
from crsbench.datasets import InputError, load
from support import only, write_lines

SINCE_FORMAT_3 = ("kept_fields", "dataset_folder")


def chat(number):
    fields = {"api_key": f"sk-SECRET{number % 2}", "meta": {"lang": "lingua-de" if number < 2 else "lingua-en"}}
    return {
        "id": f"c{number}",
        "messages": [{"role": "user", "content": str(number)}],
        "filters": {"price": 1},
    } | fields


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    (folder / "filters.csv").write_text("key,type\nprice,number\n")
    write_lines(folder / "dialogues.jsonl", map(chat, range(6)))
    return folder


def scored(logs, out, wrong=()):
    answers = [{"id": f"c{number}", "filters": {"price": 2 if number in wrong else 1}} for number in range(6)]
    write_lines(logs.parent / "mine.jsonl", answers)
    score(logs.parent / "mine.jsonl", dataset=logs, task="extract", name="mine", out=out)


def stored(out):
    return "".join(path.read_text() for path in out.rglob("*.json*")) + report(out).render("html")


def by_slice(out, by):
    return {
        row["slice"]: row["mean"] for row in report(out, by=by, metrics="em", protocol="standard", systems="mine").rows
    }


def test_neither_a_run_folder_nor_a_report_holds_a_field(logs, out):
    run("mentions", datasets=logs, out=out)
    scored(logs, out)
    assert [word for word in ("SECRET", "api_key", "lingua") if word in stored(out)] == []


def test_a_field_that_is_asked_for_is_read_from_the_log_also_once_that_has_grown(logs, out):
    scored(logs, out, wrong=[0])
    write_lines(logs / "dialogues.jsonl", map(chat, range(9)))
    assert by_slice(out, "LANG") == {"lingua-de": 0.5, "lingua-en": 1}


@pytest.mark.parametrize("text", ['keep = ["lang"]', 'Keep = "meta.lang"', '\ufeffkeep = ["LANG"]\r\n'])
def test_a_kept_field_needs_no_dataset(logs, out, text):
    (logs / "fields.toml").write_text(text, encoding="utf-8")
    scored(logs, out, wrong=[0])
    shutil.rmtree(logs)
    assert by_slice(out, "lang") == {"lingua-de": 0.5, "lingua-en": 1}
    assert "lingua-de" in report(out).render("html") and "SECRET" not in stored(out)
    assert "Not read" not in str(report(out))


@pytest.mark.parametrize(
    ("text", "cause"),
    [('keep = ["lnag"]', "field 'lnag'"), ("keep = [1]", "no list"), ("lang", "not valid TOML"), ("kep = []", "kep")],
)
def test_a_bad_choice_of_fields_is_refused(logs, text, cause):
    (logs / "fields.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(logs)


@pytest.mark.parametrize("change", ["gone", "rewritten"])
def test_without_the_runs_own_dialogues_a_slice_is_refused_and_its_floor_fails(logs, out, tmp_path, change):
    scored(logs, out)
    assert check(tmp_path / "b.json", out, update=True, systems="mine", floor="em[lang=lingua-de]=0.9").passed
    write_lines(logs / "dialogues.jsonl", [chat(number + 1) | {"id": f"c{number}"} for number in range(6)])
    if change == "gone":
        shutil.rmtree(logs)
    with pytest.raises(InputError, match=r"fields\.toml"):
        by_slice(out, "lang")
    verdict = check(tmp_path / "b.json", out)
    assert not verdict.passed and "fields.toml" in str(verdict)


def test_a_failed_check_shows_only_the_values_of_fields_that_a_rule_names(logs, out, tmp_path):
    scored(logs, out)
    check(tmp_path / "b.json", out, update=True)
    scored(logs, out, wrong=[0])
    said = str(check(tmp_path / "b.json", out))
    assert "one value of meta.lang" in said and "lingua" not in said and "SECRET" not in said
    said = str(check(tmp_path / "b.json", out, floor="em[lang=lingua-en]=0.1"))
    assert "meta.lang=lingua-de (+" in said and "SECRET" not in said


def test_the_fields_in_a_run_of_format_2_are_shown_only_when_asked_for(logs, out):
    (logs / "fields.toml").write_text('keep = ["lang", "api_key"]')
    scored(logs, out, wrong=[0])
    path = only(out, "mine-*/run.json")
    record = {key: value for key, value in json.loads(path.read_text()).items() if key not in SINCE_FORMAT_3}
    path.write_text(json.dumps(record | {"format_version": 2}))
    assert "SECRET" not in report(out, systems="mine").render("html")
    assert by_slice(out, "lang") == {"lingua-de": 0.5, "lingua-en": 1}
