"""Work at the `paper` preset's shapes on INSPIRED, with GPT-2 for DialoGPT, by the tuned path or the plain one."""

import math
import random
import time
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import plain
from crsbench.datasets import examples, load
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware
from crsbench.systems.models.dcrs.corpus import random_search
from crsbench.systems.models.dcrs.generator import DemonstrationGenerator
from crsbench.systems.models.unicrs.generator import FusionGenerator
from crsbench.systems.models.unicrs.recommender import FusionRecommender
from crsbench.systems.neural import training
from crsbench.systems.neural.encoder import FrozenStates, TextEncoder
from crsbench.systems.neural.runtime import inference, prepare, reseed
from measuring import Clock
from support import make

TRAINING_BATCH = 8
"""At the published 64, the plain path needs over 20 GB."""
PREDICTION_BATCH = 16


class Result(NamedTuple):
    seconds: float
    """For one epoch, with its share of the one-off caching, or for all predictions."""
    output: object


class Workload:
    def __init__(self, system, task, count, tuned):
        prepare()
        self.tuned, self.clock, data = tuned, Clock(), load("inspired").training
        self.context = context = Context(
            task, hardware=Hardware("auto", "auto" if tuned else "fp32"), progress=self.clock
        )
        self.settings = settings = make(
            system, {"language_model": "openai-community/gpt2"}, "paper", "inspired"
        ).settings
        self.examples = random.Random(0).sample(examples(data.train, task), count)
        self.places = {item.id: place for place, item in enumerate(data.catalogue)}
        reseed(context, "benchmark")
        if system == "dcrs":
            search = random_search(examples(data.train), settings.demonstrations, context)
            self.model = DemonstrationGenerator(settings, search, data, context)
        else:
            fusion = settings.fusion
            words = FrozenStates(
                TextEncoder(fusion.encoder, context, layers=None, tokens=fusion.encoder_tokens, frozen=True), context
            )
            self.model = (
                FusionGenerator(settings, words, data, context)
                if task == "respond"
                else FusionRecommender(settings, words, data, context, settings.recommender.prefix_length)
            )
            if not tuned:
                self.model.entities = plain.WholeGraph(self.model.entities, data.graph)
        self.model.to(context.hardware.device).eval()
        self.features = self.model.features([example.query for example in self.examples])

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
        started = time.perf_counter()
        if tuned:
            model.precompute(self.features)
        caching = time.perf_counter() - started
        training.CHECKPOINT_SECONDS = math.inf
        short = schedule.model_copy(update={"epochs": 1, "batch_size": TRAINING_BATCH})
        objective = training.Objective("epoch", rows, length if tuned else lambda row: 0, loss)
        training.train(model, objective, short, self.context, Path(mkdtemp(dir=self.context.cache.root.parent)))
        return Result(self.clock.seconds["epoch"] + caching / schedule.epochs, first)

    def predict(self):
        for features in (self.features[:1], self.features):  # the first warms up
            self.model.eval()
            started = time.perf_counter()
            output = self._rank(features) if self.context.task == "recommend" else self._write(features)
        return Result(time.perf_counter() - started, output)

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
