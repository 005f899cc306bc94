"""`export` and `score`."""

import csv

import pytest
import pytrec_eval

from crsbench.bench import check, compare, export, report, run, score
from crsbench.datasets import InputError
from crsbench.datasets.filters import grouped
from support import asked, bench, lines, means, only, write_lines

RECOMMEND = {"dataset": "demo-movies", "task": "recommend"}


@pytest.fixture(scope="module")
def recent(study):
    return {line["id"]: line["items"] for line in lines(only(study, "recent*/predictions.jsonl"))}


def sheet(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My predictions"], [], *rows, []])
    return path


def same_as_recent(result):
    scores = {label: [r["mean"] for r in result.rows if r["label"] == label] for label in ("mine", "recent")}
    return scores["mine"] == scores["recent"] != []


def test_exported_queries_hold_no_label_and_the_qrels_agree_with_trec_eval(tmp_path, demo, recent, study):
    assert [path.name for path in export(tmp_path, **RECOMMEND)] == ["queries.jsonl", "catalogue.jsonl"]
    dialogues = {dialogue.id: dialogue for dialogue in demo.splits["test"]}
    for query in lines(tmp_path / "queries.jsonl"):
        assert query.keys() == {"id", "dialogue", "speaker", "turns"}
        earlier = dialogues[query["dialogue"]].turns[: int(query["id"].partition(":")[2])]
        assert [turn["text"] for turn in query["turns"]] == [turn.text for turn in earlier]
    done = bench("export", "--dataset", "demo-movies", "--task", "recommend", "--qrels", "--output", tmp_path)
    assert "holds an earlier one's answer" in done.stderr
    qrels = pytrec_eval.parse_qrel((tmp_path / "qrels.txt").read_text().splitlines())
    ranked = {id: {item: -rank for rank, item in enumerate(items)} for id, items in recent.items()}
    found = pytrec_eval.RelevanceEvaluator(qrels, {"recall.10"}).evaluate(ranked)
    assert sum(r["recall_10"] for r in found.values()) / len(found) == pytest.approx(
        means(report(study), "recall@10")["recent"]
    )


@pytest.mark.parametrize("layout", ["jsonl", "json", "titles", "wide", "long", "trec"])
def test_each_layout_of_rankings_scores_as_the_run_itself(tmp_path, out, demo, recent, layout):
    titles = {item.id: item.title for item in demo.catalogue}
    places = [(id, item, rank) for id, items in recent.items() for rank, item in enumerate(items)][::-1]
    if layout == "jsonl":
        file = write_lines(tmp_path / "p.jsonl", ({"id": id, "items": items} for id, items in reversed(recent.items())))
    elif layout == "json":
        file = write_lines(tmp_path / "p.json", [recent])
    elif layout == "titles":
        file = write_lines(
            tmp_path / "p.JSONL", ({"ID": id, "Ranking": [titles[i].upper() for i in it]} for id, it in recent.items())
        )
    elif layout == "wide":
        file = sheet(
            tmp_path / "p.csv", [["Example ID", "Items"], *([id, " | ".join(it)] for id, it in recent.items())]
        )
    elif layout == "long":
        file = sheet(
            tmp_path / "p.csv", [["id", "item", "score"], *([id, item, f"-{rank},5"] for id, item, rank in places)]
        )
    else:
        file = tmp_path / "p.run"
        file.write_text("".join(f"{id} Q0 {item} 0 {-rank} tag\r\n" for id, item, rank in places))
    assert same_as_recent(score(file, name="mine", out=out, **RECOMMEND))


def test_a_scored_file_is_a_run_like_any_other(tmp_path, out, recent):
    file = write_lines(
        tmp_path / "p.jsonl", ({"id": id, "items": ["No Such Film", *items]} for id, items in recent.items())
    )
    for seed in (0, 1, 1):
        done = bench(
            "score",
            file,
            "--dataset",
            "demo-movies",
            "--task",
            "recommend",
            "--name",
            "../a b",
            "--seed",
            seed,
            "--out",
            out,
        )
    assert (
        f"1 name (No Such Film) is not in the catalogue, and a miss unless dropped: {len(recent)} places" in done.stdout
    )
    assert means(report(out), "recall@1")["../a b"] == 0
    assert compare("../a b", "recent", folder=out).rows[0]["seeds_a"] == 2
    assert check(tmp_path / "b.json", out, update=True).passed
    assert "No Such Film" in report(out, protocol="novel").render("html")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: rows[7:], r"7 example ids \(test-0:\d, .*\.\.\.\) are missing"),
        (lambda rows: rows + rows[:1], "1 example id .* is there more than once"),
        (lambda rows: [*rows, {"id": "x", "items": []}], r"\(x\) is not in this split"),
        (lambda rows: [{**row, "items": []} for row in rows], "None of the items"),
        (lambda rows: [{**row, "items": list("abc")} for row in rows], "None of the items"),
        (lambda rows: [*rows[:2], {"id": "x"}], "line 3: items"),
        (lambda rows: [], "are missing"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_leaves_no_run(tmp_path, out, recent, edit, message):
    file = write_lines(tmp_path / "p.jsonl", edit([{"id": id, "items": items} for id, items in recent.items()]))
    with pytest.raises(InputError, match=message):
        score(file, name="mine", out=out, **RECOMMEND)
    assert not out.exists()


def test_only_the_recommenders_turns_are_scored_under_the_protocols_that_they_cover(real, tmp_path, out):
    real("redial")
    options = {"limit": 30, "out": out}
    run("recent", datasets="redial", **options)
    pairs = zip(*(lines(only(out, f"recent*/{name}.jsonl")) for name in ("labels", "predictions")), strict=True)
    file = write_lines(tmp_path / "p.jsonl", (line for label, line in pairs if label["speaker"] == "recommender"))
    result = score(file, name="mine", dataset="redial", task="recommend", **options)
    for protocol in ("standard", "novel"):
        assert means(result, "mrr@50", protocol)["mine"] == means(result, "mrr@50", protocol)["recent"]
    assert "no paper scores: it has predictions for the recommender's turns only" in str(result)


def test_a_trec_run_that_is_there_twice_is_refused(tmp_path, out, recent):
    (tmp_path / "p.run").write_text("".join(f"{id} Q0 {item} 0 0 t\n" for id in recent for item in recent[id]) * 2)
    with pytest.raises(InputError, match=f"{len(recent)} example ids .* more than once"):
        score(tmp_path / "p.run", name="mine", out=out, **RECOMMEND)


def test_one_response_a_line(tmp_path, out, study):
    references = [
        label["reference"].replace("<movie>", "[ITEM]") for label in lines(only(study, "constant*/labels.jsonl"))
    ]
    file, options = tmp_path / "p.txt", {"dataset": "demo-movies", "task": "respond", "name": "mine", "out": out}
    file.write_bytes("\r\n".join(["", *references[1:], "", ""]).encode("utf-8-sig"))
    assert means(score(file, **options), "rouge-l")["mine"] == pytest.approx(158 / 159)
    file.write_text("\n".join(references[1:]))
    with pytest.raises(InputError, match="158 lines, and there are 159 examples"):
        score(file, **options)


@pytest.mark.parametrize("layout", ["jsonl", "cell", "long", "wide"])
def test_each_layout_of_filters(tmp_path, out, laptops, layout):
    labels = {dialogue.id: grouped(dialogue.preferences.filters) for dialogue in laptops.splits["test"]}
    keys = [key.name for key in laptops.space.keys]
    tables = {
        "cell": [
            ["id", "filters"],
            *([id, "; ".join(f"{k}={'|'.join(v)}" for k, v in it.items())] for id, it in labels.items()),
        ],
        "long": [
            ["id", "key", "value"],
            *([id, k, v] for id, it in labels.items() for k in it or [""] for v in it.get(k, [""])),
        ],
        "wide": [
            ["ID", *map(str.upper, keys)],
            *([id, *("|".join(it.get(k, ())) for k in keys)] for id, it in labels.items()),
        ],
    }
    records = ({"id": id, "filters": filters} for id, filters in labels.items())
    file = sheet(tmp_path / "p.csv", tables[layout]) if layout in tables else write_lines(tmp_path / "p.jsonl", records)
    result = score(file, dataset="demo-laptops", task="extract", name="mine", out=out)
    assert (asked(result, "em"), asked(result, "latency")) == ({"mine": 1}, {})


@pytest.mark.parametrize(
    ("file", "dataset", "task", "expected"),
    [
        ("redial-ntrd-responses.txt", "redial", "respond", {"bleu-2": 0.0551, "rouge-l": 0.1495, "distinct-4": 0.1606}),
        ("multiwoz-dard-claude.json", "multiwoz-h", "extract", {"em": 0.2234, "f1": 0.8354, "fed": 1.8528}),
        ("multiwoz-pptod.json", "multiwoz-h", "extract", {"em": 0.3883, "f1": 0.8779, "fed": 1.2056}),
    ],
)
def test_other_peoples_files_score_unedited(real, check_file, out, file, dataset, task, expected):
    real(dataset)
    result = score(check_file(file), dataset=dataset, task=task, name="theirs", out=out)
    assert {metric: round(means(result, metric)["theirs"], 4) for metric in expected} == expected
