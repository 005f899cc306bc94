"""A dry run: what is left to train and to ask. Nothing is trained, sent or stored as a run."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...core.reuse import ReuseLog
from ...systems import Context, Stage
from ...systems.llm.dry_run import DryRunService
from ...systems.llm.messages import Reply
from ...systems.llm.system import LLMSystem
from ...systems.progress import Progress
from ..config.run_config import RunConfig
from .contexts import for_looking_ahead, rehearsal, with_contexts
from .forecast import forecast_lines, is_slow
from .job_runner import JobRunner
from .plan import Job, idle_settings


def dry_run_lines(config: RunConfig) -> Iterator[str]:
    """A line for each run. A stage or call that several runs share is counted for the first."""
    config = for_looking_ahead(config)
    stages_seen: set[str] = set()
    planned: dict[str, Reply] = {}
    all_calls_seen = True
    llm_context = None
    jobs = list(with_contexts(config, Progress(), DryRunService))
    for job, context in jobs:
        runner = JobRunner(job, config, context)
        if runner.is_complete():
            yield f"{runner.record.title}: done"
            continue
        left = ["to run"]
        for stage in runner.stages:
            left.append(f"{stage.name} {_state(stage, runner.context, stages_seen)}")
            stages_seen.add(stage.key)
        if runner.system.llms():
            assert isinstance(context.llm, DryRunService)
            planned, before = context.llm.planned, len(context.llm.planned)
            llm_context = context
            _rehearse(runner)
            has_all_calls = not isinstance(runner.system, LLMSystem) or runner.system.dry_run_sees_all_calls
            all_calls_seen = all_calls_seen and has_all_calls
            left.append(calls_text(list(planned.values())[before:], has_all_calls))
        yield f"{runner.record.title}: {', '.join(left)}"
    if planned:
        yield f"In all: {calls_text(planned.values(), all_calls_seen)}. Retries and cached replies are not counted."
    if llm_context and config.executor == "local":
        yield from forecast_lines(llm_context.llm.work, llm_context.hardware, config.concurrency)
    if not all_calls_seen:
        yield "A script's calls that depend on an earlier reply are not counted either. --max-calls bounds them."
    yield from idle_settings(config, [job for job, _ in jobs])


def announce_local_llms(config: RunConfig, jobs: Sequence[tuple[Job, Context]], progress: Progress) -> None:
    """Say what the local LLMs will download and how long they will take, before any run starts."""
    service = None
    for job, context in jobs:
        if not any(map(is_slow, job.build().llms().values())):
            continue
        cache = replace(context.cache, reused=ReuseLog())
        service = service or DryRunService(config.limits, context.hardware, cache)
        with suppress(Exception):  # whatever fails here fails in the run too, which reports it
            runner = JobRunner(job, config, replace(context, cache=cache, progress=Progress(), llm=service))
            if not runner.is_complete():
                _rehearse(runner)
    if service:
        for line in forecast_lines(service.work, context.hardware, config.concurrency):
            progress.note(line)


def _rehearse(runner: JobRunner) -> None:
    """Ask what the run would ask, in its order."""
    with rehearsal(runner.context) as context:
        runner.system.fit(runner.job.training, context)
        for batch in runner.batches:
            runner.system.predict(batch)


def _state(stage: Stage, context: Context, stages_seen: Container[str]) -> str:
    if context.cache.has(stage):
        return "cached"
    return "shared" if stage.key in stages_seen else "to train"


def calls_text(planned: Iterable[Reply], has_all_calls: bool) -> str:
    """The calls and tokens of a dry run, in words. `has_all_calls` says that it saw all the calls."""
    replies = list(planned)
    read, written = sum(reply.tokens_in for reply in replies), sum(reply.tokens_out for reply in replies)
    bound = "at most" if has_all_calls else "at least"
    return f"{bound} {len(replies):,} calls, about {read:,} tokens in and {written:,} out"
