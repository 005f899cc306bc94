import shutil
import sys

import pytest

from crsbench.bench import report, run
from crsbench.datasets import InputError
from support import ROOT, asked, bench, means

SOURCE = """
from crsbench.systems import Response, System
from crsbench.core.stages import Stage
from wording import END

class Mine(System):
    tasks = ("respond",)

    def fit(self, data, context):
        folder = context.cache.get(Stage("mine", 1, {}), lambda at: (at / "text").write_text("Nothing"))
        self.text = (folder / "text").read_text() + END

    def predict(self, queries):
        return [Response(self.text) for _ in queries]
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "My Code").mkdir()
    (tmp_path / "My Code" / "wording.py").write_text("END = ''")
    (tmp_path / "My Code" / "Mine.py").write_text(SOURCE)
    yield tmp_path / "My Code" / "Mine.py"
    sys.modules.pop("wording", None)


def test_editing_a_file_or_its_neighbour_invalidates_runs_and_stages(file, out):
    scores = [means(run(f"{file}:Mine", out=out), "rouge-l")["Mine"]]
    for path, text in ((file, SOURCE.replace("Nothing", "Enjoy")), (file.with_name("wording.py"), "END = ' <movie>'")):
        path.write_text(text)
        scores.append(means(run(f"{file}:Mine", out=out), "rouge-l")["Mine"])
    assert 0 == scores[0] < scores[1] < scores[2] == means(report(out), "rouge-l")["Mine"]


def test_an_entry_point(file, out, monkeypatch):
    package = shutil.copytree(file.parent, file.parent / "site" / "theirs")
    (package / "__init__.py").touch()
    (package / "Mine.py").write_text(SOURCE.replace("from wording", "from .wording"))
    (info := package.parent / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[crsbench.systems]\ntheirs = theirs.Mine:Mine\n")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    assert "theirs.Mine:Mine" in bench("list", "systems").stdout
    assert "Did you mean 'theirs'" in bench("run", "--systems", "thiers").stderr
    for end in ("", " <movie>"):
        (package / "wording.py").write_text(f"END = {end!r}")
        assert bench("run", "--systems", "theirs", "--out", out).returncode == 0
        assert (means(report(out), "rouge-l")["theirs"] > 0) == bool(end)


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (SOURCE, ":Mien", "Did you mean 'Mine'"),
        (SOURCE, "", "Name the class too"),
        (SOURCE, ":END", "not a subclass"),
        (SOURCE.replace('("respond",)', '"respond"'), ":Mine", "needs a line such as"),
        (SOURCE.replace("def predict", "def guess"), ":Mine", "lacks the methods predict"),
        ("\n1 / 0", ":Mine", "line 2: ZeroDivisionError"),
        ("def", ":Mine", "SyntaxError.*line 1"),
    ],
)
def test_a_bad_file_names_the_cause(file, out, source, name, message):
    file.write_text(source)
    with pytest.raises(InputError, match=message):
        run(f"{file}{name}", out=out)


def test_the_examples_run_as_they_say(out):
    recommender, extractor = (ROOT / "examples" / name for name in ("cooccurrence.py", "last_value.py"))
    assert len(recommender.read_text().splitlines()) < 40
    result = run(f"{recommender}:Cooccurrence", set={"popularity": 0.01}, out=out)
    assert means(result, "recall@10")["Cooccurrence [popularity=0.01]"] > 2 * means(result, "recall@10")["popularity"]
    assert asked(run(f"{extractor}:LastValue", datasets=ROOT / "examples" / "bike-shop", out=out), "em") == {
        "LastValue": 2 / 3
    }
