"""A dry run: what is left to train and to ask. Nothing is trained, sent or stored as a run."""

from collections.abc import Container, Iterable, Iterator

from ...systems import Context, Stage
from ...systems.llm.messages import Reply
from ...systems.llm.service import DryRunService
from ...systems.llm.system import LLMSystem
from ...systems.progress import Progress
from ..config.run_config import RunConfig
from .contexts import with_contexts
from .job_runner import JobRunner


def dry_run_lines(config: RunConfig) -> Iterator[str]:
    """A line for each run. A stage or call that several runs share is counted for the first."""
    if config.executor == "slurm" and config.device.lower().startswith("cuda"):
        # The login node may have no GPU, and most that a cluster has compute in bf16.
        precision = "bf16" if config.precision.lower() == "auto" else config.precision
        config = config.model_copy(update={"device": "cpu", "precision": precision})
    seen: set[str] = set()
    planned: dict[str, Reply] = {}
    all_seen = True
    for job, context in with_contexts(config, Progress(), DryRunService):
        runner = JobRunner(job, config, context)
        if runner.is_complete():
            yield f"{runner.record.title}: done"
            continue
        left = ["to run"]
        for stage in runner.stages:
            left.append(f"{stage.name} {_state(stage, context, seen)}")
            seen.add(stage.key)
        if runner.system.llms():
            assert isinstance(context.llm, DryRunService)
            planned, before = context.llm.planned, len(context.llm.planned)
            runner.fit()
            runner.system.predict(job.queries)
            is_whole = not isinstance(runner.system, LLMSystem) or runner.system.dry_run_sees_all_calls
            all_seen = all_seen and is_whole
            left.append(_calls(list(planned.values())[before:], is_whole))
        yield f"{runner.record.title}: {', '.join(left)}"
    if planned:
        yield f"In all: {_calls(planned.values(), all_seen)}. Retries, and replies that are cached, are not counted."
    if not all_seen:
        yield "A script's calls that depend on an earlier reply are not counted either. --max-calls bounds them."


def _state(stage: Stage, context: Context, seen: Container[str]) -> str:
    if context.cache.has(stage):
        return "cached"
    return "shared" if stage.key in seen else "to train"


def _calls(planned: Iterable[Reply], is_whole: bool) -> str:
    replies = list(planned)
    read, written = sum(reply.tokens_in for reply in replies), sum(reply.tokens_out for reply in replies)
    bound = "at most" if is_whole else "at least"
    return f"{bound} {len(replies):,} calls, about {read:,} tokens in and {written:,} out"
