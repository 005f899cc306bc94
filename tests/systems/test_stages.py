import threading
import time
from dataclasses import replace

import pytest

from crsbench.core.stages import Stage, StageCache
from crsbench.systems.neural.hub import revision
from support import cpu, make

STAGE = Stage("toy", 1, {"size": 3})


def keys(name, dataset, task="recommend", changes=None, **options):
    return {stage.name: stage.key for stage in make(name, changes).stages(dataset.training, cpu(task, **options))}


@pytest.mark.parametrize(
    ("name", "changes", "retrained"),
    [
        ("dcrs", {"retriever.temperature": 0.1}, {"retriever", "index", "generator", "alignment", "recommender"}),
        ("dcrs", {"demonstrations": 5}, {"generator", "alignment", "recommender"}),
        ("dcrs", {"generator.prompt_tokens": 3}, {"generator", "alignment", "recommender"}),
        ("dcrs", {"recommender.alignment.lr": 0.1}, {"alignment", "recommender"}),
        ("dcrs", {"recommender.training.lr": 0.1}, {"recommender"}),
        ("unicrs", {"fusion.entity_width": 8}, {"pretraining", "recommender"}),
        ("unicrs", {"recommender.training.lr": 0.1}, {"recommender"}),
        ("unicrs", {"generator.training.lr": 0.1}, set()),
    ],
)
def test_a_setting_retrains_only_what_reads_it(demo, name, changes, retrained):
    before, after = keys(name, demo), keys(name, demo, changes=changes)
    assert {stage.split("-")[1] for stage in before if before[stage] != after[stage]} == retrained


@pytest.mark.parametrize(("name", "shared"), [("dcrs", "dcrs-retriever"), ("unicrs", "unicrs-pretraining")])
def test_keys_follow_seed_precision_and_training_data_only(demo, name, shared):
    base = keys(name, demo)
    less = replace(demo, splits={**demo.splits, "train": demo.splits["train"][1:]})
    for other in (keys(name, demo, seed=1), keys(name, demo, precision="bf16"), keys(name, less)):
        assert not set(base.values()) & set(other.values())
    assert keys(name, replace(demo, splits={**demo.splits, "test": []})) == base
    assert keys(name, demo, "respond")[shared] == base[shared]


def test_a_local_models_revision_follows_its_files(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    before = revision(str(tmp_path))
    (tmp_path / "model.safetensors").write_text("new")
    assert revision(str(tmp_path)) != before


def test_a_stage_wanted_twice_at_once_is_built_once(tmp_path):
    built = []

    def build(folder):
        time.sleep(0.1)
        built.append(folder)

    threads = [threading.Thread(target=StageCache(tmp_path).get, args=(STAGE, build)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(built) == 1


def test_fresh_builds_each_stage_once_more(tmp_path):
    built = []
    StageCache(tmp_path).get(STAGE, built.append)
    fresh = StageCache(tmp_path, fresh="1")
    for cache in (fresh, fresh, StageCache(tmp_path)):
        cache.get(STAGE, built.append)
    assert len(built) == 2


def test_a_failed_build_is_not_cached(tmp_path):
    with pytest.raises(ZeroDivisionError):
        StageCache(tmp_path).get(STAGE, lambda folder: 1 / 0)
    assert not StageCache(tmp_path).has(STAGE)


def test_a_cached_file_has_the_permissions_of_any_new_file(tmp_path):
    folder = StageCache(tmp_path).get(STAGE, lambda to: (to / "weights").touch(0o600))
    (tmp_path / "new").touch()
    assert {file.stat().st_mode for file in folder.iterdir()} == {(tmp_path / "new").stat().st_mode}
