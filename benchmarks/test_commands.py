"""Every command and public function, on the demo, on ReDial and on ten times its dialogues.

Each is timed beside its last figure in `command_times.csv`, which `--keep-times` rewrites. The cache is warm: it has
the dataset and its trivial baselines, and no score of the predictions that are scored.
"""

import csv
import inspect
import platform
import random
import re
import time
from pathlib import Path

import pytest
from typer.main import get_command

import crsbench.bench as api
import crsbench.datasets as datasets
from crsbench.bench.cli import app
from growth import warm_baselines, write_dataset
from measuring import apart
from servers import serving
from services import served
from shop_logs import write_export
from support import EXAMPLES, bench, write_lines

TIMES = Path(__file__).with_name("command_times.csv")
SLOWER, NOISE_SECONDS = 1.5, 0.2
"""Work fails when it takes this many times its last figure on the same processor, and that many seconds more."""
STUDY = 'systems = ["recent"]\ndatasets = ["{data}"]\nout = "runs"\n[[tables]]\nname = "main"\n'
SCHEMA = EXAMPLES / "washer-search.json"
TUNABLE = f"{EXAMPLES / 'cooccurrence.py'}:Cooccurrence"
SEARCH = {"search": {"popularity": "0..1"}, "trials": 3, "limit": 50}
"""It is small, since the example ranks in plain Python, which would hide the time that a search itself takes."""

COMMANDS = {
    "help": "--help",
    "list": "list",
    "prompts": "prompts prompts",
    "data": "data {data}",
    "export": "export --dataset {data} --task recommend --output exported",
    "run": "run --systems recent --datasets {data} --out runs",
    "run, all done": "run --systems recent --datasets {data} --out runs",
    "tune": "tune --systems {tunable} --datasets {data} --search popularity=0..1 --trials 3 --limit 50 --out tuned",
    "score, rankings": "score rankings-command.jsonl --dataset {data} --task recommend --name a --out runs",
    "score, responses": "score responses-command.jsonl --dataset {data} --task respond --name a --out runs",
    "report": "report runs",
    "report, HTML": "report runs --output report.html",
    "report, by turn": "report runs --tasks recommend --by turn",
    "compare": "compare a recent --dir runs --tasks recommend",
    "check, updating": "check baseline.json runs --update",
    "check": "check baseline.json runs",
    "history": "history runs --systems recent --figures figures",
    "study": "study study.toml",
    "rate export": "rate export runs",
    "rate score": "rate score filled-sheet.csv",
    "judge": "judge runs --llm {llm} --limit 10 --systems a",
    "profile": "profile --systems recent --datasets {data} --out runs",
    "import": "import chats.jsonl --output shop --tool search --tool-schema {examples}/washer-search.json",
    "label fill": "label fill shop --systems {examples}/last_value.py:LastValue",
    "label export": "label export shop --sheet labels.csv",
    "label merge": "label merge shop filled-labels.csv",
    "save": "save --systems recent --datasets {data} --output model",
    "run, saved": "run --systems saved:model --datasets {data} --out saved-runs",
    "chat": "chat model",
    "serve": "serve model",
    "cache": "cache",
    "cache prune": "cache prune",
}
FUNCTIONS = {
    "load": lambda it: it.update(loaded=datasets.load(it["data"])),
    "examples": lambda it: datasets.examples(it["loaded"].splits["train"]),
    "filter_examples": lambda it: datasets.filter_examples(it["loaded"].splits["train"]),
    "export": lambda it: api.export("exported", dataset=it["data"], task="recommend"),
    "run": lambda it: str(api.run("recent", datasets=it["data"], out="python", quiet=True)),
    "tune": lambda it: str(api.tune(it["tunable"], datasets=it["data"], out="searched", quiet=True, **SEARCH)),
    "score": lambda it: str(api.score("responses.jsonl", dataset=it["data"], task="respond", name="a", out="python")),
    "report": lambda it: str(api.report("python")),
    "compare": lambda it: str(api.compare("recent", "popularity", folder="python")),
    "check": lambda it: api.check("python.json", "python", update=True),
    "history": lambda it: str(api.history("python", systems="recent")),
    "export_sheet": lambda it: api.export_sheet("python.csv", "python-key.json", "python"),
    "read_ratings": lambda it: str(api.read_ratings("python-key.json", ["filled-python.csv"])),
    "judge": lambda it: str(api.judge("python", llm=it["llm"], limit=10, systems="a", quiet=True)),
    "judge_agreement": lambda it: str(
        api.judge_agreement("python", sheets="filled-python.csv", key="python-key.json", llm=it["llm"], quiet=True)
    ),
    "import_logs": lambda it: api.import_logs("chats.jsonl", "store", tool="search", tool_schema=SCHEMA),
    "fill_labels": lambda it: api.fill_labels("store", systems=f"{EXAMPLES}/last_value.py:LastValue", quiet=True),
    "export_labels": lambda it: api.export_labels("store", "python-labels.csv"),
    "merge_labels": lambda it: api.merge_labels("store", "filled-python-labels.csv"),
    "save": lambda it: api.save("recent", datasets=it["data"], output="python-model", quiet=True),
    "load_model": lambda it: api.load_model("python-model").recommend([{"role": "user", "content": "I liked heat."}]),
    "profile": lambda it: api.profile("recent", datasets=it["data"], out="python", quiet=True),
}


def test_nothing_is_left_out():
    commands = {" ".join(line.split()[:length]) for line in COMMANDS.values() for length in (1, 2)}
    for name, command in get_command(app).commands.items():
        assert {name, *(f"{name} {part}" for part in getattr(command, "commands", ()))} <= commands
    public = (getattr(package, name) for package in (api, datasets) for name in package.__all__)
    assert {function.__name__ for function in public if inspect.isfunction(function)} == FUNCTIONS.keys()


def write_predictions(data):
    """Random rankings, and training responses in a random order. Each file has others, so that no score is cached."""
    rng, dataset = random.Random(0), datasets.load(data)
    items = [item.id for item in dataset.catalogue]
    texts = [example.answer.text for example in datasets.examples(dataset.splits["train"], "respond")]
    for name, task, predict in [
        ("rankings-command", "recommend", lambda: {"items": rng.sample(items, min(100, len(items)))}),
        ("responses-command", "respond", lambda: {"text": rng.choice(texts)}),
        ("responses", "respond", lambda: {"text": rng.choice(texts)}),
    ]:
        asked = datasets.examples(dataset.splits["test"], task)
        write_lines(Path(f"{name}.jsonl"), [{"id": example.query.id, **predict()} for example in asked])


def fill_sheets():
    """Give each exported sheet synthetic ratings, or mark its labels as checked."""
    for sheet in filter(Path.exists, map(Path, ["sheet.csv", "python.csv", "labels.csv", "python-labels.csv"])):
        rows = list(csv.DictReader(sheet.open(encoding="utf-8-sig", newline="")))
        with Path(f"filled-{sheet}").open("w", encoding="utf-8", newline="") as filled:
            writer = csv.DictWriter(filled, rows[0])
            writer.writeheader()
            for n, row in enumerate(rows):
                ratings = {"fluency": 1 + n % 3, "informativeness": 1 + n % 2}
                writer.writerow(row | ({"checked": "x"} if "checked" in row else ratings))


def timed_work(names):
    """The seconds of each command, and then of each function."""
    for work, line in COMMANDS.items():
        started = time.perf_counter()
        if work == "serve":  # until it is ready
            with served(*line.split()[1:]) as address:
                yield "bench serve", time.perf_counter() - started
            assert address
            continue
        done = bench(*line.format(**names).split(), input="I liked heat.\n")
        yield f"bench {work}", time.perf_counter() - started
        assert done.returncode == 0, done.stderr
        fill_sheets()
    for work, function in FUNCTIONS.items():
        started = time.perf_counter()
        function(names)
        yield f"{work}()", time.perf_counter() - started
        fill_sheets()


def processor():
    about = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    family, name = re.findall(r"(?:cpu family|model name)\s*: (.*)", about)[:2] or ("", platform.processor())
    return f"{name} {family}".strip()


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("size", ["demo", "redial", "ten times"])
def test_no_work_has_become_slower(size, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = {"demo": "demo-movies", "redial": "redial"}.get(size, "large")
    if size == "ten times":
        apart(write_dataset, tmp_path / data, 10)
    elif size == "redial":
        request.getfixturevalue("real")(data)
        warm_baselines(data)
    write_predictions(data)
    write_export(Path("chats.jsonl"), {"demo": 100, "redial": 1000}.get(size, 10_000))
    Path("study.toml").write_text(STUDY.format(data=data))
    stored = list(csv.DictReader(TIMES.open())) if TIMES.exists() else []
    alike = [row for row in stored if (row["size"], row["processor"]) == (size, processor())]
    last = {row["work"]: float(row["seconds"]) for row in alike}
    with serving(lambda messages: str(1 + len(messages[-1][1]) % 5)) as judge:
        seconds = dict(timed_work({"data": data, "examples": EXAMPLES, "llm": judge.llm(), "tunable": TUNABLE}))
    for work, taken in seconds.items():
        print(f"\n{size}, {work}: {taken:.2f} s" + (f", and last {last[work]:.2f} s" if work in last else ""), end="")
    if request.config.getoption("keep_times"):
        rows = [row for row in stored if row["size"] != size]
        rows += [{"size": size, "work": w, "seconds": f"{s:.2f}", "processor": processor()} for w, s in seconds.items()]
        with TIMES.open("w") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    else:
        assert [work for work in last if seconds.get(work, 0) > SLOWER * last[work] + NOISE_SECONDS] == []
