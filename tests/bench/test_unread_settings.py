"""A setting that a task does not read names no row, and makes no other run."""

import pytest

from crsbench.bench.config.run_config import configure
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.bench.run.plan import idle_settings, plan
from crsbench.systems.presets import flatten, resolve
from crsbench.systems.registry import find
from support import cpu

EPOCHS = "generator.training.epochs"


def planned(system, task, demo, **options):
    config = configure(None, systems=system, tasks=task, **options)
    jobs = [job for job in plan(config, lambda *_: demo) if job.asked]
    return {job.label: job.settings for job in jobs}, list(idle_settings(config, jobs))


@pytest.mark.parametrize(
    ("system", "task", "key", "options"),
    [
        ("kbrd", "recommend", f"kbrd.{EPOCHS}", {}),
        ("redial", "respond", "recommender.hidden", {}),
        ("unicrs", "recommend", "decoding.top_k", {}),
        ("dcrs", "recommend", EPOCHS, {}),
        ("llm", "respond", "depth", {}),
        ("kbrd", "converse", EPOCHS, {"replies": "template"}),
    ],
)
def test_an_unread_setting_changes_nothing_whether_set_or_swept_and_is_named(demo, system, task, key, options):
    plain, _ = planned(system, task, demo, **options)
    for change in ({"set": {key: 17}}, {"sweep": {key: [17, 18]}}):
        note = f"The setting {key} has no effect: {system} does not read it in {task}."
        assert planned(system, task, demo, **options, **change) == (plain, [note])


@pytest.mark.parametrize(
    ("system", "task", "changes"),
    [
        ("dcrs", "recommend", {EPOCHS: 17, "recommender.use_response": True}),
        ("dcrs-concat", "recommend", {"generator.demonstration_tokens": 17}),
        ("kbrd", "respond", {"recommender.width": 17}),
        ("kbrd", "converse", {EPOCHS: 17}),
    ],
)
def test_a_setting_that_one_part_reads_of_another_stays(demo, system, task, changes):
    (label,), notes = planned(system, task, demo, set=changes)
    assert ("=17" in label, notes) == (True, [])


def test_a_setting_that_one_task_reads_labels_only_that_task(demo):
    labels, notes = planned("kbrd", "recommend,respond", demo, sweep={EPOCHS: [17, 18]})
    assert (list(labels), notes) == (["kbrd", f"kbrd [{EPOCHS}=17]", f"kbrd [{EPOCHS}=18]"], [])


def test_a_dry_run_says_so_too(out):
    config = configure(None, systems="kbrd", tasks="recommend", set={EPOCHS: 17}, precision="fp32", out=out)
    assert "has no effect" in list(dry_run_lines(config))[-1]


@pytest.mark.parametrize("task", ["recommend", "respond"])
@pytest.mark.parametrize("name", ["kbrd", "kgsf", "redial", "unicrs", "dcrs", "dcrs-concat", "dcrs-no-cp"])
def test_no_stage_depends_on_a_setting_that_is_said_to_be_unread(demo, name, task):
    system, base = find(name), {"recommender.use_response": False} if "dcrs" in name else {}

    def keys(changes):
        return [stage.key for stage in system(resolve(system, "smoke", "", changes)).stages(demo.training, cpu(task))]

    settings = resolve(system, "smoke", "", base)
    groups = tuple(f"{group}." for group in system.unread_settings(settings, task))
    values = {key: value for key, value in flatten(settings.model_dump()).items() if f"{key}.".startswith(groups)}
    changes = {key: not value for key, value in values.items() if type(value) is bool}
    changes |= {key: 2 * value for key, value in values.items() if type(value) is int}
    assert keys(base | changes) == keys(base)
