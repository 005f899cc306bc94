"""The light install. `tox -e light` runs these tests in an environment that has nothing else."""

import os
import re
import tomllib
from importlib.util import find_spec

import pytest

from crsbench.bench import check, export, judge, load_model, profile, report, run, save, score
from crsbench.datasets import InputError
from crsbench.systems.registry import SYSTEMS
from services import example_service
from support import EXAMPLES, ROOT, bench, lines, means, write_lines

light = pytest.mark.skipif(not os.environ.get("BENCH_TEST_LIGHT"), reason="needs the light install: run tox -e light")
WITHOUT_A_MODEL = {"popularity", "recent", "constant", "mentions", "http"}


def test_it_has_the_same_code_and_ranges_as_the_whole_install():
    whole, part = (tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in (".", "light"))
    assert {*part["project"]["dependencies"]} < {*whole["project"]["dependencies"]}
    assert all(part["project"][key] == whole["project"][key] for key in ("version", "requires-python", "scripts"))
    folders = {name: f"../{folder}" for name, folder in whole["tool"]["setuptools"]["package-dir"].items()}
    assert part["tool"]["setuptools"] == whole["tool"]["setuptools"] | {"package-dir": folders}


@light
def test_it_has_no_large_library():
    assert not any(map(find_spec, ["torch", "transformers", "pandas", "pyarrow"]))
    assert re.fullmatch(r"crsbench \d+\.\d+\.\d+\n", bench("--version").stdout)


@light
def test_it_gates_a_service(tmp_path, out):
    def gate(*flags, **options):
        with example_service(*flags) as url:
            run("http", set={"url": url}, datasets=EXAMPLES / "washer-shop", tasks="extract", out=out, quiet=True)
        return check(tmp_path / "baseline.json", out, **options).passed

    assert gate(update=True, systems="http")
    assert gate()
    assert not gate("--broken")


@light
def test_it_profiles_and_runs_in_several_processes(out):
    assert run("recent", seeds=2, jobs=2, out=out, quiet=True).failures == []
    assert profile("recent", requests=3, out=out, quiet=True).failures == []
    with pytest.raises(InputError, match="pip install pandas"):
        report(out).to_frame()


@light
def test_it_scores_a_file_and_reports_in_every_format(demo, tmp_path, out):
    export(tmp_path / "queries", dataset="demo-movies", task="respond")
    turns = {f"{each.id}:{place}": turn for each in demo.splits["test"] for place, turn in enumerate(each.turns)}
    ids = [query["id"] for query in lines(tmp_path / "queries" / "queries.jsonl")]
    write_lines(tmp_path / "p.jsonl", [{"id": id, "text": turns[id].masked} for id in ids])
    result = score(tmp_path / "p.jsonl", dataset="demo-movies", task="respond", name="copy", out=out)
    assert means(result, "bleu-2")["copy"] == pytest.approx(1)
    assert all("copy" in report(out).render(format) for format in ("table", "markdown", "csv", "json", "latex", "html"))
    with pytest.raises(InputError, match="needs torch"):
        judge(out, quiet=True)


@light
def test_it_saves_and_loads_a_system_that_needs_no_torch(tmp_path):
    save("mentions", datasets=EXAMPLES / "bike-shop", output=tmp_path / "model", quiet=True)
    messages = [{"role": "user", "content": "I want a steel frame."}]
    assert load_model(tmp_path / "model").extract(messages) == {"frame": ["steel"]}


@light
def test_it_calls_a_hosted_llm(server, out):
    result = run("nl2api", llm=server.llm(), limit=5, set={"open_values": 100}, out=out, quiet=True)
    assert (result.failures, means(result, "em")["nl2api [open_values=100]"]) == ([], 1)


@light
@pytest.mark.parametrize("name", sorted(SYSTEMS.keys() - WITHOUT_A_MODEL))
def test_a_system_that_needs_more_says_what_to_install(name, out):
    with pytest.raises(InputError, match=r"needs torch.*pip install"):
        run(name, out=out, quiet=True)
    assert not out.exists()


@light
def test_so_does_a_parquet_file(tmp_path, out):
    (file := tmp_path / "p.parquet").write_bytes(b"PAR1")
    refused = bench("score", file, "--dataset", "demo-movies", "--task", "respond", "--name", "mine", "--out", out)
    assert (refused.returncode, "pip install pyarrow" in refused.stderr) == (2, True)
