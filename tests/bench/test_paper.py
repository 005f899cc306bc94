"""`bench study`: the shipped studies' pages, from made-up runs."""

import json
import re
import shutil
import subprocess
from itertools import combinations

import pytest
from matplotlib.text import Text

from crsbench.bench import run
from crsbench.bench.analysis.results import gather, stored_runs
from crsbench.bench.analysis.view import View
from crsbench.bench.config.run_config import configure
from crsbench.bench.reports.figures.charts import Chart, Point, charts
from crsbench.bench.reports.figures.drawing import drawn
from crsbench.bench.reports.figures.palette import Palette
from crsbench.bench.run.plan import plan
from crsbench.bench.study.figures import panels_of
from crsbench.bench.study.paper import Paper
from crsbench.systems.progress import Progress
from support import ROOT, altered, bench, invent, knowing

STUDIES = [
    "dcrs-table-1",
    "dcrs-table-3",
    "dcrs-table-5",
    "dcrs-figure-3ab",
    "pearl-table-2",
    "pearl-table-4",
    "pearl-figure-4",
]
MEASURED = r"""\usepackage{graphicx}\newsavebox{\whole}
\renewcommand{\resizebox}[3]{\sbox{\whole}{#3}\typeout{WIDTH \the\wd\whole OF \the\linewidth}\usebox{\whole}}
\begin{document}"""
CONFIG = """
systems = ["recent"]
limit = 5

[[tables]]
name = "main"
protocol = "novel"

[[tables]]
name = "data"
kind = "datasets"
datasets = ["demo-movies"]

[[figures]]
name = "bars"
metrics = ["recall@5"]
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    out = tmp_path_factory.mktemp("sources")
    run("popularity,constant,mentions", limit=12, out=out, quiet=True)
    return {json.loads(path.read_text())["task"]: path.parent for path in out.rglob("run.json")}


def made_up(name, sources, out):
    """The study's config, with two seeds of made-up runs for each of its systems and datasets."""
    config = configure(ROOT / "studies" / f"{name}.toml", out=out)
    jobs = plan(configure(ROOT / "studies" / f"{name}.toml", datasets=[], seeds=2, preset="small"))
    for number, job in enumerate(jobs):
        about = {"system": job.name, "label": job.label, "settings": job.settings.model_dump(mode="json")}
        for dataset in config.datasets:
            change = knowing(0.6 * number / len(jobs), f"{number}{dataset}")
            altered(sources[job.task], out / f"{dataset}{number}", change, dataset=dataset, seed=job.seed, **about)
    return config


def colliding(figure):
    """The pairs of texts that overlap, and each text that leaves the page."""
    figure.draw_without_rendering()
    ticks = {label for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) for label in axis.get_ticklabels()}
    shown = {tick.label1 for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) for tick in axis._update_ticks()}
    texts = [
        text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in ticks - shown
    ]
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]
    outside = [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())]
    return [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] + outside


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", STUDIES)
def test_nothing_overflows_a_two_column_page(name, sources, out, tmp_path):
    config = made_up(name, sources, out)
    Paper(config).make(tmp_path, Progress(), stored=True)
    preview = tmp_path / "preview.tex"
    preview.write_text(preview.read_text().replace(r"\begin{document}", MEASURED))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", preview.name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:]
    widths = re.findall(r"WIDTH ([\d.]+)ptOF ([\d.]+)pt", done.stdout)
    assert widths
    assert all(float(own) <= float(room) for own, room in widths)
    assert (tmp_path / f"{name.partition('-')[2]}.tex").read_text().count(r"\begin{tabular}") <= 1
    assert not re.search("Overfull|Float too large", done.stdout)
    for figure in config.figures:
        with drawn(panels_of(figure, gather(stored_runs(out)).tables)) as page:
            assert colliding(page) == []


def test_crowded_labels_do_not_collide():
    names = [f"A system with a rather long name, number {number}" for number in range(12)]
    crowded = [
        Chart("", "curve", "A title " * 12, "x", "y", {name: [Point(x, 1) for x in range(40)] for name in names}),
        Chart("", "curve", "", "x", "y", {"a": [Point(f"{x}0-{x}9\nn=1,000", 1) for x in range(9)]}),
        Chart("", "dots", "", "", "Recall@10", {"": [Point(name, 0.123) for name in names]}),
    ]
    for chart in crowded:
        with drawn([chart.coloured(Palette((), View().names))]) as figure:
            assert colliding(figure) == []


def test_a_system_has_one_colour_in_every_figure_and_a_new_one_changes_none(runs):
    def looks(**options):
        tables = gather(stored_runs(runs)).tables
        view = View(**options).with_display_names(tables)
        return {pair for chart in charts(view.select(tables), view, tables) for pair in chart.looks.items()}

    before = looks()
    assert len(before) == len(dict(before)) == len({look for _, look in before}) == 6
    assert "Popularity" in dict(before)
    invent(runs, "a-new-one", 0.5, started="2999")
    assert looks(systems="strong-less,recent", protocol="novel") < before < looks()


def test_one_command_runs_a_config_and_writes_its_files(out, tmp_path):
    (tmp_path / "mine.toml").write_text(CONFIG)
    done = bench("study", "mine.toml", "--out", out, cwd=tmp_path)
    names = "appendix.tex bars.pdf bars.png bars.tex data.md data.tex main.md main.tex preview.tex references.bib"
    assert sorted(done.stdout.split()) == [f"mine/{name}" for name in names.split()]
    assert "Recent & " in (tmp_path / "mine" / "main.tex").read_text()
    (tmp_path / "mine.toml").write_text(CONFIG.replace("recall@5", "recal@5"))
    done = bench("study", "mine.toml", "--out", tmp_path / "none", cwd=tmp_path)
    assert (done.returncode, "The figure bars" in done.stderr, (tmp_path / "none").exists()) == (2, True, False)
