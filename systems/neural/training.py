"""The one training loop."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from ...datasets import Dialogue, Example, TrainingData, examples
from ...datasets.examples import TurnTask
from ..base import Context
from .batching import sample, shuffled_batches
from .checkpoints import Checkpoint, is_finished, learned, restore
from .determinism import strictly
from .runtime import autocast, derived_seed, inference, is_out_of_memory, reseed
from .settings import Schedule, TooLarge

T = TypeVar("T")

CHECKPOINT_SECONDS = 60.0


@dataclass(frozen=True)
class Objective(Generic[T]):
    """What `train` minimises.

    Attributes:
        name: What progress bars call it. It also seeds the order of the batches.
        rows: The training examples, in any form.
        length: Gives a row's size, so that a batch holds rows of similar size.
        loss: Gives the loss of a batch of rows.
        validate: Gives a score on validation data after each epoch, higher being better. Without it, the last
            weights are kept.
        rates: Peak learning rates for some of the model's parts, by attribute, in place of the schedule's.
        anneal: Is told before each step what share of the steps is done.
    """

    name: str
    rows: Sequence[T]
    length: Callable[[T], int]
    loss: Callable[[list[T]], Tensor]
    validate: Callable[[], float] | None = None
    rates: Mapping[str, float] = field(default_factory=dict)
    anneal: Callable[[float], None] = lambda share: None


def sample_examples(
    dialogues: Sequence[Dialogue], task: TurnTask, schedule: Schedule, context: Context
) -> Sequence[Example]:
    """A task's examples, or as many of them as the schedule allows."""
    return sample_rows(examples(dialogues, task), schedule, context)


def validation_examples(data: TrainingData, schedule: Schedule, context: Context) -> list[Example]:
    """What a recommender is validated on: the recommender's turns, of as many examples as the schedule allows."""
    sampled = sample_examples(data.valid, "recommend", schedule, context)
    return [example for example in sampled if example.query.speaker == "recommender"]


def sample_rows(rows: Sequence[T], schedule: Schedule, context: Context) -> Sequence[T]:
    """The rows, or a seeded sample of as many as the schedule allows."""
    return sample(rows, schedule.max_examples, derived_seed(context, "sample"))


def train(model: nn.Module, objective: Objective[T], schedule: Schedule, context: Context, folder: Path) -> None:
    """Train a model, with a checkpoint every minute. Called again with the same folder, it goes on from there.

    Args:
        model: On `context.hardware.device`. It ends with the best epoch's weights, in evaluation mode.
        objective: The rows, their loss, and the validation score.
        schedule: The epochs, the batch size and the learning rate.
        context: The run's context, for the seed, the precision and progress.
        folder: Where the checkpoint and the best weights go. `context.cache.get` gives one.

    Raises:
        ArithmeticError: If the loss is not a finite number.
        MemoryError: If a batch does not fit on the device.
    """
    if not is_finished(folder):
        try:
            _train(model, objective, schedule, context, folder)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise TooLarge(objective.name, schedule) from error
            raise
    restore(model, folder)
    model.eval()


def _train(model: nn.Module, objective: Objective[T], schedule: Schedule, context: Context, folder: Path) -> None:
    by_rate: dict[float, list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            by_rate.setdefault(objective.rates.get(name.partition(".")[0], schedule.lr), []).append(parameter)
    parameters = [parameter for group in by_rate.values() for parameter in group]
    groups = [{"params": group} for group in by_rate.values()]
    optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
    checkpoint = Checkpoint(folder, model, optimiser)
    position = checkpoint.position

    lengths = [objective.length(row) for row in objective.rows]
    batches = [
        batch
        for epoch in range(schedule.epochs)
        for batch in shuffled_batches(lengths, schedule.batch_size, derived_seed(context, objective.name, epoch))
    ]

    def gradients(step: int) -> float:
        """Leave the gradients of a step's batch in the parameters, and return its loss."""
        optimiser.zero_grad()
        reseed(context, objective.name, "step", step)
        with autocast(context):
            loss = objective.loss([objective.rows[index] for index in batches[step]])
        if not math.isfinite(loss.item()):
            raise ArithmeticError(f"The loss of {objective.name} is {loss.item()} at step {step}. Lower its lr.")
        loss.backward()
        return loss.item()

    if position.history:  # a resumed training may have no epoch left to end
        context.progress.curve(objective.name, position.history, schedule.epochs)
    saved = time.monotonic()
    model.train()
    for step in context.progress.track(range(position.step, len(batches)), objective.name):
        for group, peak in zip(optimiser.param_groups, by_rate, strict=True):
            group["lr"] = peak * _rate(step, len(batches), schedule.warmup)
        objective.anneal(step / len(batches))
        if position.nondeterministic_operation:
            loss = gradients(step)
        else:
            loss, position.nondeterministic_operation = strictly(partial(gradients, step), context.hardware.device)
        nn.utils.clip_grad_norm_(parameters, schedule.clip)
        optimiser.step()
        optimiser.zero_grad()

        position.step += 1
        position.losses.append(loss)
        if position.step % (len(batches) // schedule.epochs) == 0:
            _end_epoch(model, objective, context, checkpoint)
            context.progress.curve(objective.name, position.history, schedule.epochs)
        if time.monotonic() - saved >= CHECKPOINT_SECONDS:
            checkpoint.save()
            saved = time.monotonic()
    checkpoint.finish()


def _rate(step: int, steps: int, warmup: float) -> float:
    """The share of the peak learning rate: it rises linearly over the `warmup` share of steps, then falls to 0."""
    rising = int(steps * warmup)
    return (step + 1) / (rising + 1) if step < rising else (steps - step) / (steps - rising)


def _end_epoch(model: nn.Module, objective: Objective[T], context: Context, checkpoint: Checkpoint) -> None:
    position = checkpoint.position
    result = {"loss": fmean(position.losses)}
    if objective.validate:
        model.eval()
        with inference(context):
            result["validation"] = objective.validate()
        model.train()
        if all(result["validation"] > earlier["validation"] for earlier in position.history):
            checkpoint.best = learned(model)
    position.history.append(result)
    position.losses.clear()
    figures = ", ".join(f"{name} {value:.4f}" for name, value in result.items())
    context.progress.note(f"{objective.name}, epoch {len(position.history)}: {figures}")
