"""The stand-ins that the GPU tests and benchmarks use, cut down so that this runs anywhere."""

import pytest
from offline import RandomBackbones

from crsbench.datasets import examples
from support import cpu, make

SHORT = {"epochs": 1, "max_examples": 4}


@pytest.mark.parametrize("name", ["dcrs", "unicrs"])
def test_the_paper_preset_runs_with_no_model_from_the_hub(demo, tmp_path, name):
    shape = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1, "vocab_size": 3000}
    changes = RandomBackbones(tmp_path, **shape).settings(name, "paper")
    schedules = ["generator.training", "retriever.training" if name == "dcrs" else "fusion.training"]
    system = make(name, changes | dict.fromkeys(schedules, SHORT), "paper")
    system.fit(demo.training, cpu("respond"))
    assert all(model.startswith(str(tmp_path)) for model in system.backbones("respond").values())
    assert all(reply.text for reply in system.predict([e.query for e in examples(demo.splits["test"][:1], "respond")]))
