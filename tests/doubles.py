"""A system that trains through the real loop in a second or two, for tests of faults and workers."""

import os
import signal
from pathlib import Path

from crsbench.core.stages import Stage
from crsbench.systems import Response, Settings, System


def passing(point):
    """Log the point and, the first time that FAULT names it, send this process FAULT's signal."""
    log = Path(os.environ["FAULT_LOG"])
    first = not log.exists() or point not in log.read_text().splitlines()
    with log.open("a") as file:
        file.write(point + "\n")
    where, _, name = os.environ.get("FAULT", "").rpartition(" ")
    if first and where == point:
        os.kill(os.getpid(), getattr(signal, name))


class Options(Settings):
    word: str = "film"


class Slow(System[Options]):
    """Has one stage, which its settings do not change."""

    tasks = ("respond",)
    settings_type = Options

    def fit(self, data, context):
        self.text = (
            context.cache.get(Stage("slow", 1, {"seed": context.seed}), lambda at: self.learn(at, context)) / "text"
        ).read_text()

    def learn(self, folder, context):
        passing(f"build {context.seed}")
        (folder / "text").write_text(f"seed {context.seed}")

    def predict(self, queries):
        passing(f"predict {queries[0].id}")
        return [Response(f"{self.settings.word} {self.text} {query.id}") for query in queries]


class Trained(Slow):
    def learn(self, folder, context):
        import torch

        from crsbench.systems.neural import training
        from crsbench.systems.neural.settings import Schedule

        training.CHECKPOINT_SECONDS = 0
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(4, 1))

        def loss(batch):
            passing(f"step {batch[0]}")
            return model(torch.ones(4) * batch[0]).square().sum()

        schedule = Schedule(epochs=1, batch_size=1, lr=0.1)
        training.train(model, training.Objective("toy", range(6), int, loss), schedule, context, folder)
        passing("trained")
        (folder / "text").write_text(str(model[1].weight.tolist()))
