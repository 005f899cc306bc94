"""The shipped configs, on the demos."""

import pytest

from crsbench.bench.config.run_config import configure
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.bench.run.plan import plan
from support import ROOT

STUDIES = [file for file in sorted(ROOT.glob("studies/*.toml")) if configure(file).systems]


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
@pytest.mark.parametrize("preset", ["small", "paper"])
def test_a_study_plans_all_its_systems(file, preset):
    config = configure(file, datasets=[], preset=preset)
    assert {job.name for job in plan(config) if job.asked} == set(config.systems)
    assert config.out.name == file.stem


def test_a_dry_run_shows_what_is_shared(out, empty_cache):
    lines = list(
        dry_run_lines(configure(ROOT / "studies" / "dcrs-figure-4.toml", datasets=[], preset="small", seeds=1, out=out))
    )
    assert [sum(part in line for line in lines) for part in ("retriever to train", "retriever shared")] == [1, 8]
    assert sum("generator to train" in line for line in lines) == 9
