"""The reference results agree with their configs, and the manual with them."""

import runpy
from collections import Counter

import pytest

from crsbench.bench.config.run_config import configure
from crsbench.bench.run.plan import plan
from crsbench.bench.study.studies import read_studies
from crsbench.bench.study.summary import is_current, read_rows
from support import ROOT

RESULTS = ROOT / "results"
FOLDERS = sorted(file.parent for file in RESULTS.glob("*/summary.csv"))
SCORE = ("dataset", "task", "split", "limit", "simulator", "turns", "label", "protocol", "metric")
SCRIPT = runpy.run_path(str(RESULTS / "write_tables.py"))

each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def key(row, columns=SCORE):
    return tuple(row.get(name, "") for name in columns)


def made_by(file):
    """For each row that the config makes: its dataset, task, limit and label, and its seeds unless it is a baseline."""
    config = configure(file)
    (dataset,), limit = config.datasets, "" if config.profile.model_fields_set else str(config.limit or "")
    for job in plan(configure(file, datasets=[])):  # the labels are the same on the demos, which need no download
        if job.asked or not config.profile.model_fields_set:
            is_own = job.asked and not config.summary.predictions
            yield (dataset, job.task, limit, job.label), config.seeds if is_own else None
    for each in config.summary.predictions:
        yield (dataset, *config.tasks, limit, each.name), None


@pytest.mark.parametrize("page", SCRIPT["PAGES"], ids=lambda page: page.name)
def test_a_pages_tables_are_those_of_the_summaries(page):
    text = page.read_text(encoding="utf-8")
    assert text == SCRIPT["with_tables"](text), "Run python results/write_tables.py."


def test_each_table_stands_in_one_page():
    names = [name for page in SCRIPT["PAGES"] for _, name, _ in SCRIPT["MARKED"].findall(page.read_text("utf-8"))]
    assert sorted(names) == sorted(SCRIPT["TABLES"])


def test_the_page_of_results_is_short():
    text = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert sum(any(map(str.isalnum, word)) for word in text.split()) <= 2500  # a table's rules are no words


@each_folder
def test_no_row_stands_twice(folder):
    for file, columns in (("summary.csv", SCORE), ("differences.csv", (*SCORE, "versus"))):
        counts = Counter(key(row, columns) for row in read_rows(folder / file))
        assert [row for row, count in counts.items() if count > 1] == []


@each_folder
def test_the_rows_are_those_that_the_configs_make(folder):
    made = [pair for file in folder.rglob("*.toml") for pair in made_by(file)]
    rows = read_rows(folder / "summary.csv")
    named = ("dataset", "task", "limit", "label")
    assert {key(row, named) for row in rows} == {name for name, _ in made}
    own = [(name, seeds) for name, seeds in made if seeds]
    assert len(set(own)) == len(dict(own)), "Two configs give one system different numbers of seeds."
    seeds = dict(own)
    assert [
        key(row) for row in rows if "seeds" in row and seeds.get(key(row, named)) not in (None, int(row["seeds"]))
    ] == []


@each_folder
def test_a_difference_is_asked_for_and_is_between_the_summarys_scores(folder):
    scores = {key(row): row for row in read_rows(folder / "summary.csv")}
    pairs = {pair for file in folder.glob("*.toml") for pair in configure(file).summary.differences}
    for row in read_rows(folder / "differences.csv"):
        assert (row["label"], row["versus"]) in pairs
        assert is_current(row, scores), row


@each_folder
def test_a_folder_has_only_its_configs_figures_and_the_manual_shows_them(folder):
    files = sorted(folder.glob("*.toml"))
    assert len(read_studies(files, {}, output=None, stored=False)) == len(files)
    figures = {f"{figure.name}.png" for file in files for figure in configure(file).figures}
    assert {
        file.name for file in folder.iterdir() if file.is_file() and file.suffix not in (".toml", ".csv", ".lock")
    } == figures
    manual = "".join(page.read_text(encoding="utf-8") for page in SCRIPT["PAGES"])
    assert [name for name in figures if f"results/{folder.name}/{name})" not in manual] == []
