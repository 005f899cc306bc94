"""Notes on the options that were given, and that have no effect on some of the systems."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...systems import System
from ...systems.llm.backends.address import LOCAL, parse
from ..config.declaring import flag_of
from ..config.run_config import RunConfig
from ..tasks.registry import TALK_TASKS, TASKS
from .plan import Job, idle_settings


def has_local_llm(system: System[Any]) -> bool:
    return any(parse(llm).backend == LOCAL for llm in system.llms().values())


def calls_out(system: System[Any]) -> bool:
    """Whether it calls a service, or an LLM in another process, through the harness."""
    return bool(system.services()) or any(parse(llm).backend != LOCAL for llm in system.llms().values())


_CALLS = "calls no LLM or service through crsbench"
_NEEDS: dict[tuple[str, ...], tuple[Callable[[System[Any]], bool], str]] = {
    ("concurrency", "max_calls", "price_in", "price_out"): (
        lambda system: bool(system.llms() or system.services()),
        _CALLS,
    ),
    ("retries", "timeout"): (calls_out, "calls no remote LLM or service through crsbench"),
    ("max_tokens",): (lambda system: bool(system.llms()), "calls no LLM through crsbench"),
    ("device", "precision"): (lambda system: system.uses_hardware, "does not choose a device or a precision"),
}


def idle_flags(config: RunConfig, jobs: Sequence[Job]) -> Iterator[str]:
    """A sentence for each such option, with the systems that were asked for and that it does not reach."""
    systems = {job.name: job.build() for job in reversed(jobs) if job.asked and not job.seed}
    yield from idle_settings(config, jobs)
    for name, task in TALK_TASKS.items():
        idle = [option for option in task.options if option in config.model_fields_set]
        if idle and not any(job.task == name for job in jobs):
            yield f"{flag_of(idle[0])} has no effect without --tasks {name}."
    if config.every_turn and all(TASKS[job.task].per_turn for job in jobs):
        yield "--every-turn has no effect without --tasks extract."
    for options, (has_effect, why) in _NEEDS.items():
        flags = [flag_of(option) for option in options if option in config.model_fields_set]
        untouched = [name for name, system in reversed(systems.items()) if flags and not has_effect(system)]
        if untouched:
            verb, who = "has" if len(flags) == 1 else "have", "it" if len(untouched) == 1 else "each"
            yield f"{' and '.join(flags)} {verb} no effect on {', '.join(untouched)}: {who} {why}."
