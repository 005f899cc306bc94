"""Work at the `paper` preset's shapes, by the tuned path or the plain one.

It is on INSPIRED, with GPT-2 for DialoGPT. Offline it is on the demo, with random backbones.
"""

import math
import random
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import plain
from crsbench.datasets import examples, load
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware
from crsbench.systems.models.dcrs.corpus import random_search
from crsbench.systems.models.dcrs.generator import DemonstrationGenerator
from crsbench.systems.models.dcrs.recommender import DemonstrationRecommender
from crsbench.systems.models.unicrs.generator import FusionGenerator
from crsbench.systems.models.unicrs.recommender import FusionRecommender
from crsbench.systems.neural import training
from crsbench.systems.neural.encoder import FrozenStates, TextEncoder
from crsbench.systems.neural.runtime import inference, prepare, reseed
from measuring import Clock, now
from support import make

CPU_TRAINING_BATCH = 8
"""At the published 64, the plain path needs over 20 GB. A GPU takes the published sizes."""
PREDICTION_BATCH = 16
_DIALOGUES_JOINED = 4
"""The demo's dialogues are short. This many fill the published 200 tokens, as most of INSPIRED's contexts do."""


class Result(NamedTuple):
    seconds: float
    """For one epoch, with its share of the one-off caching, or for all predictions."""
    output: object


def lengthened(data):
    """With earlier dialogues' turns before each training dialogue's own."""
    train = []
    for place, dialogue in enumerate(data.train):
        earlier = [turn for back in range(1, _DIALOGUES_JOINED) for turn in data.train[place - back].turns]
        train.append(dialogue._replace(turns=(*earlier, *dialogue.turns)))
    return replace(data, train=train)


class Workload:
    """`stand_ins` are `RandomBackbones`, or None for the hub's."""

    def __init__(self, system, task, count, tuned, stand_ins):
        prepare()
        self.tuned, self.clock = tuned, Clock()
        hardware = Hardware("auto", "auto" if tuned else "fp32")
        self.context = Context(task, hardware=hardware, progress=self.clock)
        if stand_ins:
            data, changes = lengthened(load("demo-movies").training), stand_ins.settings(system, "paper")
        else:
            data, changes = load("inspired").training, {"language_model": "openai-community/gpt2"}
        # With the bias, an untrained model's top 10 would be the popular items by any path.
        self.settings = make(system, changes | {"recommender.readout.item_bias": False}, "paper", "inspired").settings
        self.examples = random.Random(0).sample(examples(data.train, task), count)
        self.places = {item.id: place for place, item in enumerate(data.catalogue)}
        reseed(self.context, "benchmark")
        self.model = self._dcrs(data) if system == "dcrs" else self._unicrs(data)
        if not tuned and hasattr(self.model, "entities"):
            self.model.entities = plain.WholeGraph(self.model.entities, data.graph)
        self.model.to(hardware.device).eval()
        self.features = self.model.features([example.query for example in self.examples])

    def _dcrs(self, data):
        """Its recommender reads no generated response."""
        settings, context = self.settings, self.context
        search = random_search(examples(data.train), settings.demonstrations, context)
        if context.task == "respond":
            return DemonstrationGenerator(settings, search, data, context)
        return DemonstrationRecommender(settings, search, None, data, context)

    def _unicrs(self, data):
        settings, context, fusion = self.settings, self.context, self.settings.fusion
        words = FrozenStates(TextEncoder(fusion.encoder, context, tokens=fusion.encoder_tokens, frozen=True), context)
        if context.task == "respond":
            return FusionGenerator(settings, words, data, context)
        return FusionRecommender(settings, words, data, context, settings.recommender.prefix_length)

    def train(self):
        """Its output is the loss of two examples before training, which warms up too."""
        model, tuned = self.model, self.tuned
        if self.context.task == "recommend":
            schedule = self.settings.recommender.training
            wanted = [[self.places[item] for item in example.targets] for example in self.examples]
            objective = model.objective("epoch", list(zip(self.features, wanted, strict=True)))
            rows, length, loss = objective.rows, objective.length, objective.loss
        else:
            schedule, rows, length = self.settings.generator.training, model.rows(self.examples), model.row_length

            def loss(batch):
                return model.token_losses(batch).mean() if tuned else plain.generation_loss(model, batch)

        with inference(self.context):
            first = loss(rows[:2]).item()
        started = now()
        if tuned:
            model.precompute(self.features)
        caching = now() - started
        training.CHECKPOINT_SECONDS = math.inf
        size = CPU_TRAINING_BATCH if self.context.hardware.device == "cpu" else schedule.batch_size
        short = schedule.model_copy(update={"epochs": 1, "batch_size": size})
        objective = training.Objective("epoch", rows, length if tuned else lambda row: 0, loss)
        training.train(model, objective, short, self.context, Path(mkdtemp(dir=self.context.cache.root.parent)))
        return Result(self.clock.seconds["epoch"] + caching / schedule.epochs, first)

    def predict(self):
        for features in (self.features[:1], self.features):  # the first warms up
            self.model.eval()
            started = now()
            output = self._rank(features) if self.context.task == "recommend" else self._write(features)
        return Result(now() - started, output)

    def _rank(self, features):
        if not self.tuned:
            return plain.top_ten(self.model, features, PREDICTION_BATCH)
        return [[self.places[item] for item in each.items[:10]] for each in self.model.rank(features, self.context)]

    def _write(self, features):
        if not self.tuned:
            return plain.write(self.model, features, PREDICTION_BATCH, self.settings.generator.response_tokens)
        return self.model.write(features, self.settings.decoding, self.context)


def measure(step, *arguments):
    return getattr(Workload(*arguments), step)()
