"""A change to a file that a plug-in reads makes new runs and new stages."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file

from crsbench.bench import report, run
from crsbench.core.plugins import contents
from support import FAULTS, install, lines, means

pytestmark = pytest.mark.usefixtures("empty_cache")

SOURCE = """
import functools, os, sqlite3, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from crsbench.systems import Response, Settings, Stage, System

HERE = Path(__file__).parent

def read(seed=0, path=None):
    {read}

class Options(Settings):
    path: str = ""

class Mine(System):
    tasks, settings_type = ("respond",), Options
    text = read() if {when!r} == "import" else ""

    def __init__(self, settings):
        super().__init__(settings)
        if {when!r} == "init":
            self.text = read()

    def fit(self, data, context):
        if {when!r} == "fit":
            self.text = read(context.seed, self.settings.path)
        text = (lambda: read()) if {when!r} == "build" else (lambda: self.text)
        folder = context.cache.get(Stage("mine", 1, dict(seed=context.seed)), lambda at: os.mkdir(at / f"_{{text()}}"))
        self.text = next(folder.glob("_*")).name[1:]

    def predict(self, queries):
        return [Response(read() if {when!r} == "predict" else self.text) for _ in queries]
"""
UNNAMED = "return (HERE / 'txt.w'[::-1]).read_text()"
"""Reads w.txt, whose name is nowhere in the code."""


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "w.txt").write_text("1")
    return folder


def plugin(home, read=UNNAMED, when="fit"):
    (home / "mine.py").write_text(SOURCE.format(read=read, when=when))
    return f"{home}/mine.py:Mine"


def edit(file, text):
    """It keeps the size and the time."""
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def said(system, out, **options):
    """The responses of the command's runs, and whether any was a stored run."""
    result = run(system, limit=2, out=out, quiet=True, **options)
    assert result.failures == []
    records = {file: json.loads(file.read_bytes()) for file in out.glob("*/*/[Mm]ine-*/run.json")}
    last = max(record["command"] for record in records.values())
    own = [file for file, record in records.items() if record["command"] == last]
    texts = {line["text"] for file in own for line in lines(file.with_name("predictions.jsonl"))}
    return "".join(sorted(texts)), any(records[file]["reused"] for file in own)


def seeds(out):
    return {row["seeds"] for row in report(out).rows if row["label"].startswith("Mine")}


@pytest.mark.parametrize("when", ["import", "init", "fit", "build", "predict"])
def test_a_change_is_noticed_wherever_the_file_is_opened_and_undoing_it_leads_back(home, out, when):
    system = plugin(home, when=when)
    assert said(system, out) == ("1", False)
    (home / "w.txt").touch()
    assert said(system, out) == ("1", True)
    edit(home / "w.txt", "2")
    assert said(system, out) == ("2", False)
    edit(home / "w.txt", "1")
    assert said(system, out) == ("1", True)


def test_the_fault_gives_the_reversed_ranking(tmp_path, out):
    folder = shutil.copytree(FAULTS / "data-file", tmp_path / "fault")
    before = means(run(f"{folder}/s.py:S", datasets=FAULTS / "shop", out=out), "mrr@50")["S"]
    edit(folder / "w.txt", "D=-1")
    after = means(run(f"{folder}/s.py:S", datasets=FAULTS / "shop", out=out), "mrr@50")["S"]
    anew = means(run(f"{folder}/s.py:S", datasets=FAULTS / "shop", out=tmp_path / "anew", fresh=True), "mrr@50")["S"]
    assert before != after == anew


def test_a_run_on_a_reused_stage_knows_its_file_even_once_the_cache_is_gone(home, tmp_path, out, empty_cache):
    system = plugin(home, when="build")
    said(system, tmp_path / "first")
    assert said(system, out) == ("1", False)
    shutil.rmtree(empty_cache)
    edit(home / "w.txt", "2")
    assert said(system, out) == ("2", False)


def test_seeds_from_before_and_after_a_change_are_not_one_row_though_each_reads_its_own_file(home, out):
    system = plugin(home, "return (HERE / str(seed)).read_text()")
    for seed in "012":
        (home / seed).write_text("a")
    assert (said(system, out, seeds=3), seeds(out)) == (("a", False), {3})
    edit(home / "1", "b")
    assert (said(system, out, seeds=2), seeds(out)) == (("ab", False), {2})


def as_safetensors(path, number):
    save_file({"w": np.array([number])}, path)


def as_parquet(path, number):
    pq.write_table(pa.table({"w": [number]}), path)


def as_sqlite(path, number):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"pragma user_version = {number}")


def as_torch(path, number):
    import torch

    torch.save(torch.tensor(number), path)


def as_text(path, number):
    path.write_text(str(number))


SAFETENSORS = "from safetensors.numpy import load_file; return str(load_file({})['w'][0])"
PARQUET = "import pyarrow.parquet as pq; return str(pq.read_table({})['w'][0])"


@pytest.mark.parametrize(
    ("name", "write", "read"),
    [
        ("data/w.safetensors", as_safetensors, SAFETENSORS.format("HERE / 'data' / 'w.safetensors'")),
        ("data/w0.safetensors", as_safetensors, SAFETENSORS.format("f'{HERE}/data/w{seed}.safetensors'")),
        ("data/w.parquet", as_parquet, PARQUET.format("os.path.join(HERE, 'data', 'w.parquet')")),
        ("data/w.parquet", as_parquet, PARQUET.format("path")),
        (
            "data/w",
            as_sqlite,
            "return str(sqlite3.connect(HERE / 'data/w').execute('pragma user_version').fetchone()[0])",
        ),
        ("data/w", as_torch, "import torch; return str(torch.load(HERE / 'data/w').item())"),
        ("data/w", as_text, "return ThreadPoolExecutor().submit((HERE / 'data/w').read_text).result()"),
    ],
)
def test_files_are_noticed_that_native_code_or_another_thread_opens(home, out, name, write, read):
    (home / "data").mkdir()
    system, options = plugin(home, read), {"set": {"path": str(home / "data")}} if "(path)" in read else {}
    for number, is_reused in ((1, False), (1, True), (2, False)):
        if not is_reused:
            write(home / name, number)
        assert said(system, out, **options) == (str(number), is_reused)


@pytest.mark.parametrize(
    "read",
    [
        "return '2' if (HERE / 'more/extra.txt').exists() else '1'",
        "return str(len(os.listdir(HERE / 'more')) + 1)",
    ],
)
def test_a_file_that_appears_is_a_change(home, out, read):
    (home / "more").mkdir()
    system = plugin(home, read)
    assert said(system, out) == ("1", False)
    (home / "more" / "extra.txt").touch()
    assert said(system, out) == ("2", False)


@pytest.mark.parametrize(
    "read",
    [
        "log = HERE / 'log.txt'; log.write_text(log.read_text() + 'x' if log.exists() else 'x')",
        "import numpy as np, safetensors.numpy as st; st.save_file({'w': np.array([seed])}, HERE / 'o.safetensors'); "
        "st.load_file(HERE / 'o.safetensors')",
        "db = sqlite3.connect(HERE / 'own.db'); db.execute(f'pragma user_version = {seed + 1}'); db.commit()",
        "import torch; folder = tempfile.TemporaryDirectory(); torch.save(seed, folder.name + '/x'); "
        "torch.load(folder.name + '/x')",
        "open('/proc/uptime').read() if os.path.exists('/proc/uptime') else None",
        "[file.read_text() for file in Path(os.environ['RUNS']).rglob('run.json')]",
    ],
)
def test_its_own_files_and_those_that_are_no_input_make_no_new_run(home, out, read, monkeypatch):
    monkeypatch.setenv("RUNS", str(out))
    system = plugin(home, f"{read}; return '1'")
    assert (said(system, out, seeds=3), seeds(out)) == (("1", False), {3})
    assert (said(system, out, seeds=3), len([*out.glob("*/*/Mine-*")])) == (("1", True), 3)


def test_the_same_code_in_another_folder_gets_its_own_files(home, tmp_path, out):
    assert said(plugin(home), out) == ("1", False)
    other = shutil.copytree(home, tmp_path / "other")
    edit(other / "w.txt", "2")
    assert said(plugin(other), out) == ("2", False)


def test_a_relative_path_is_followed_from_another_working_folder(home, tmp_path, out, monkeypatch):
    system = plugin(home, "return open('txt.w'[::-1]).read()")
    (tmp_path / "w.txt").write_text("2")
    for folder, text in ((home, "1"), (tmp_path, "2")):
        monkeypatch.chdir(folder)
        assert said(system, out) == (text, False)


def test_an_installed_systems_data_is_noticed(tmp_path, out, monkeypatch):
    source = SOURCE.format(read=UNNAMED, when="import")
    monkeypatch.syspath_prepend(site := install(tmp_path / "site", "crsbench.systems", "mine", source, "reading:Mine"))
    for text in "12":
        (site / "w.txt").write_text(text)
        assert said("mine", out) == (text, False)


def test_a_members_file_is_noticed(tmp_path, out):
    folder = shutil.copytree(FAULTS / "data-file", tmp_path / "fault")

    def score(to, **options):
        result = run("fusion", set={"members": f"{folder}/s.py:S+recent"}, out=to, quiet=True, **options)
        return [row["mean"] for row in result.rows if row["system"] == "fusion"]

    before = score(out)
    edit(folder / "w.txt", "D=-1")
    assert before != score(out) == score(tmp_path / "anew", fresh=True)


SIMULATOR = """
from pathlib import Path
from crsbench.systems.simulators import Simulator

class Customer(Simulator):
    def answer(self, talks):
        return ["Says " + Path(__file__).with_name("txt.w"[::-1]).read_text() for _ in talks]
"""
BACKEND = """
from pathlib import Path
from crsbench.systems.llm import Backend

class Canned(Backend):
    def call(self, request):
        return "Says " + Path(__file__).with_name("txt.w"[::-1]).read_text()
"""


@pytest.mark.parametrize(
    ("source", "system", "options"),
    [
        (SIMULATOR, "popularity", {"tasks": "converse", "simulator": "{}:Customer"}),
        (BACKEND, "llm", {"tasks": "respond", "llm": "{}:Canned"}),
    ],
    ids=["simulator", "back end"],
)
def test_a_simulators_or_a_back_ends_file_is_noticed(home, out, source, system, options):
    (home / "own.py").write_text(source)
    options = {key: value.format(home / "own.py") for key, value in options.items()}
    for text, stored in (("1", {"1"}), ("1", {"1"}), ("2", {"1", "2"})):
        (home / "w.txt").write_text(text)
        assert run(system, limit=8, out=out, quiet=True, **options).failures == []
        found = [part[0] for file in out.rglob("predictions.jsonl") for part in file.read_text().split("Says ")[1:2]]
        assert sorted(found) == sorted(stored)


def test_no_content_is_stored(home, out, empty_cache):
    (home / "w.txt").write_text("a-secret-word")
    said(plugin(home, "(HERE / 'w.txt').read_text(); return '1'"), out)
    stored = b"".join(file.read_bytes() for top in (out, empty_cache) for file in top.rglob("*") if file.is_file())
    assert (b"w.txt" in stored, b"a-secret-word" in stored) == (True, False)


def test_a_large_file_is_read_again_only_once_it_is_touched(tmp_path, monkeypatch):
    (file := tmp_path / "large").write_bytes(bytes(2**21))
    opened, real, later = [], Path.open, time.time() + 10
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(Path, "open", lambda path, *rest, **named: opened.append(path) or real(path, *rest, **named))
    first = contents.fingerprint(file)
    assert (contents.fingerprint(file), opened.count(file)) == (first, 1)
    time.sleep(0.02)  # for the file system's clock
    edit(file, "x" * 2**21)
    assert contents.fingerprint(file) != first


def test_a_file_that_appears_and_a_variable_that_names_another_are_noticed(home, out, monkeypatch):
    def said():
        assert run(system, limit=1, out=out).failures == []
        return report(out, systems="Mine", per_example=True, protocol="standard").rows[0]["prediction"]

    system = plugin(home, "return open(os.environ['WORDS']).read() + str(os.path.exists(f'{HERE}/switch.on'))")
    (home / "other.txt").write_text("2")
    monkeypatch.setenv("WORDS", str(home / "w.txt"))
    assert said() == "1False"
    monkeypatch.setenv("WORDS", str(home / "other.txt"))
    assert said() == "2False"
    (home / "switch.on").touch()
    assert said() == "2True"
