"""Helpers and doubles that several test files share."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from crsbench.bench.analysis.scoring import statistics_of
from crsbench.bench.store.migrations.runs import split_label
from crsbench.bench.tasks.base import StoredRun
from crsbench.core.digest import digest
from crsbench.datasets.filters import Filter, grouped
from crsbench.metrics.registry import find_metric
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware
from crsbench.systems.presets import resolve
from crsbench.systems.progress import Progress
from crsbench.systems.registry import find

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
FAULTS = FIXTURES / "faults"
BENCH = Path(sys.executable).with_name("bench")
ODD = "a_b & 50% {x} #1"


def make(name, changes=None, preset="smoke", dataset=""):
    system = find(name)
    return system(resolve(system, preset, dataset, changes))


def cpu(task, precision="fp32", **options):
    return Context(task, hardware=Hardware("cpu", precision), **options)


def fitted(name, dataset, task, changes=None, **options):
    system = make(name, changes)
    system.fit(dataset.training, cpu(task, **options))
    return system


def bench(*arguments, **options):
    """The installed command, in a process of its own."""
    return subprocess.run([BENCH, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


class Watcher(Progress):
    """Keeps the steps that were taken, and stops as Ctrl-C would at `stop`: (what, how many steps in)."""

    def __init__(self, stop=None):
        self.stop = stop
        self.steps = {}

    def track(self, steps, what):
        for count, step in enumerate(steps):
            if (what, count) == self.stop:
                raise KeyboardInterrupt
            self.steps.setdefault(what, []).append(step)
            yield step


def means(result, metric, protocol="standard"):
    return {row["label"]: row["mean"] for row in result.rows if (row["metric"], row["protocol"]) == (metric, protocol)}


def asked(result, metric):
    """The means without that of `mentions`, which runs beside every extractor."""
    return {label: mean for label, mean in means(result, metric).items() if label != "mentions"}


def only(out, pattern):
    (path,) = out.glob(f"*/*/{pattern}")
    return path


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def altered(source, target, change=None, **fields):
    """A copy of a run folder. `change` gets each (label, prediction) and may edit the prediction."""
    shutil.copytree(source, target)
    record = json.loads((target / "run.json").read_text(encoding="utf-8")) | fields
    record["name"], record["changes"] = split_label(record["label"])
    (target / "run.json").write_text(json.dumps(record), encoding="utf-8")
    if change:
        predictions = lines(target / "predictions.jsonl")
        for label, prediction in zip(lines(target / "labels.jsonl"), predictions, strict=True):
            change(label, prediction)
        (target / "predictions.jsonl").write_text("".join(json.dumps(p) + "\n" for p in predictions), encoding="utf-8")
    return target


def knowing(share, seed):
    """A change that gives the right answer in a share of the examples."""
    rng = random.Random(seed)

    def change(label, prediction):
        if rng.random() >= share:
            return
        if "filters" in label:
            prediction["filters"] = grouped(Filter(key, value) for key, value, _ in label["filters"])
        elif "reference" not in label:
            prediction["items"] = list(dict.fromkeys(label["targets"] + prediction["items"]))[:100]
        else:
            prediction["text"] = label["reference"]

    return change


def invent(out, name, share, seeds=3, **fields):
    """Runs of a made-up system, beside each `popularity` and `constant` run of seed 0 in `out`."""
    for source in [*out.glob("*/*/popularity-seed0-*"), *out.glob("*/*/constant-seed0-*")]:
        for seed in range(seeds):
            about = {"system": name, "label": name, "seed": seed, "preset": "small"} | fields
            target = source.with_name(f"invented-{digest(about)}")
            altered(source, target, knowing(share, f"{about}"), **about)


def stored_run(labels, lines, catalogue=(), **fields):
    """From labels without their ids. Each is a turn of one dialogue, unless it says otherwise."""
    labels = [{"id": f"d:{n}", "dialogue": "d", "turn": n} | label for n, label in enumerate(labels, start=1)]
    return StoredRun(labels, lines, [{"id": id, "title": id, "training_targets": 0} for id in catalogue], **fields)


def values_of(scored, *names):
    return [statistics_of(find_metric(name), scored).value for name in names]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def install(site, group, name, source, target):
    """Make `site` hold a package with one entry point, for a process that has `site` on its path."""
    module = target.partition(":")[0]
    (info := site / f"{module}-1.dist-info").mkdir(parents=True)
    (site / f"{module}.py").write_text(source, encoding="utf-8")
    (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    return site
