"""Torch systems that are written with the public names alone."""

import re

import pytest
import torch

from crsbench.bench import run
from crsbench.core.stages import StageCache
from crsbench.datasets import InputError, examples
from crsbench.systems.neural import GraphEncoder, NeuralSettings, NeuralSystem, Writer, training
from crsbench.systems.neural.settings import DISTILGPT2
from support import EXAMPLES, Watcher, cpu, make, means

FILE = EXAMPLES / "graph_recommender.py"
SYSTEM = f"{FILE}:GraphRecommender"
STAGE = "graphrecommender-recommend"

BERT = """
import torch
from crsbench.systems.neural import NeuralSystem, Ranker, TextEncoder

class Model(Ranker):
    def __init__(self, data, context, name):
        super().__init__(data)
        self.encoder = TextEncoder(name, context, layers=1, tokens=16, frozen=True)
        self.out = torch.nn.Linear(self.encoder.width, len(data.catalogue))

    def features(self, queries):
        return [self.encoder.ids(query.turns) for query in queries]

    def item_scores(self, features):
        return self.out(self.encoder(features)[:, 0])

class Mine(NeuralSystem):
    tasks = ("recommend",)

    def backbones(self, task):
        return {"encoder": "sentence-transformers/all-MiniLM-L6-v2"}

    def ranker(self, data, context):
        return Model(data, context, self.backbones(context.task)["encoder"])
"""


def test_the_example_is_short_and_learns_with_validation(out, capsys):
    assert len(FILE.read_text().splitlines()) < 40
    result = run(SYSTEM, set={"training.lr": 0.003}, out=out)
    scores = means(result, "recall@10", "novel")
    assert scores["GraphRecommender [training.lr=0.003]"] > 3 * scores["popularity"]
    assert len(re.findall(rf"{STAGE}, epoch \d: loss [\d.]+, validation", capsys.readouterr().err)) == 5


def test_a_stopped_run_goes_on_from_its_checkpoint_and_a_finished_one_is_restored(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    queries = [example.query for example in examples(demo.splits["test"][:5], "recommend")]

    def predictions(folder, watcher):
        system = make(SYSTEM, {"training.epochs": 2})
        system.fit(demo.training, cpu("recommend", cache=StageCache(tmp_path / folder), progress=watcher))
        return system.predict(queries)

    unbroken = predictions("unbroken", Watcher())
    with pytest.raises(KeyboardInterrupt):
        predictions("broken", Watcher(stop=(STAGE, 5)))
    resumed, restored = Watcher(), Watcher()
    assert predictions("broken", resumed) == predictions("broken", restored) == unbroken
    assert (resumed.steps, restored.steps) == ({STAGE: [5, 6, 7]}, {})


def test_a_text_encoder_serves_a_ranker_and_its_revision_is_recorded(tmp_path, out):
    (tmp_path / "mine.py").write_text(BERT)
    result = run(f"{tmp_path}/mine.py:Mine", preset="smoke", limit=3, out=out)
    assert result.failures == []
    assert "encoder sentence-transformers/all-MiniLM-L6-v2" in str(result)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "return self.scores(user, self.graph(",
            "return user @ self.graph.embeddings.T  # ",
            r"\[8, 173\], and must have \[8, 160\]",
        ),
        ("user = (", "user = float('nan') * (", "loss of graphrecommender-recommend is nan"),
    ],
)
def test_wrong_scores_fail_the_run(tmp_path, out, old, new, message):
    (tmp_path / "mine.py").write_text(FILE.read_text().replace(old, new))
    assert re.search(message, run(f"{tmp_path}/mine.py:GraphRecommender", preset="smoke", out=out).failures[0])


def test_a_missing_method_or_graph_is_refused_before_any_run(tmp_path, out):
    (tmp_path / "mine.py").write_text(FILE.read_text().replace('("recommend",)', '("recommend", "respond")'))
    with pytest.raises(InputError, match="needs the method writer for respond"):
        run(f"{tmp_path}/mine.py:GraphRecommender", out=out)
    with pytest.raises(InputError, match="needs a knowledge graph"):
        run(SYSTEM, datasets=f"{EXAMPLES}/tea_shop.py:TeaShop", out=out)


def test_two_classes_of_one_name_in_a_package_do_not_share_weights(demo):
    kinds = [type("Model", (NeuralSystem,), {"__module__": module}) for module in ("theirs.a", "theirs.b")]
    assert len({kind(NeuralSettings()).stages(demo.training, cpu("recommend"))[0].key for kind in kinds}) == 2


def test_the_graph_encoder_takes_repeated_nodes_in_any_shape(demo):
    encoder = GraphEncoder(demo.graph, 8)
    nodes = torch.tensor([[7, 3, 7], [160, 3, 0]])
    assert torch.allclose(encoder(nodes), encoder(torch.arange(173))[nodes], atol=1e-6)


def test_a_writers_text_and_vectors_reach_the_model_and_only_its_own_weights_train(demo):
    class Prompted(Writer):
        def prompt_text(self, query):
            return self.hint

        def prompt_vectors(self, queries):
            return self.vector.expand(len(queries), 1, -1)

    writer = Prompted(DISTILGPT2, demo.training, cpu("respond"), layers=1, vocabulary="training", frozen=True)
    writer.vector = torch.nn.Parameter(torch.ones(writer.width))
    losses = []
    for hint in ("", "Enjoy the comedy!"):
        writer.hint = hint
        losses.append(writer.token_losses(writer.rows(examples(demo.splits["test"][:1], "respond"))).sum())
    losses[0].backward()
    assert losses[0] != losses[1]
    assert writer.vector.grad.abs().sum() > 0
    assert {name for name, weight in writer.named_parameters() if weight.requires_grad} == {"vector", "lm.mask_vector"}
