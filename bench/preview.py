"""A dry run: what is left to train and to ask. Nothing is trained, sent or stored as a run."""

from collections.abc import Iterable, Iterator

from ..systems.llm.base import Reply
from ..systems.llm.service import Rehearsal
from ..systems.progress import Progress
from .config import RunConfig
from .execution import Execution
from .runner import with_contexts


def preview(config: RunConfig) -> Iterator[str]:
    """A line for each run. A stage or call that several runs share is counted for the first."""
    if config.executor == "slurm" and config.device.lower().startswith("cuda"):
        # The login node may have no GPU, and most that a cluster has compute in bf16.
        precision = "bf16" if config.precision.lower() == "auto" else config.precision
        config = config.model_copy(update={"device": "cpu", "precision": precision})
    seen: set[str] = set()
    planned: dict[str, Reply] = {}
    for job, context in with_contexts(config, Progress(), Rehearsal):
        execution = Execution(job, config, context)
        if execution.is_complete():
            yield f"{execution.record.title}: done"
            continue
        left = ["to run"]
        for stage in execution.stages:
            state = "cached" if context.cache.has(stage) else "shared" if stage.key in seen else "to train"
            left.append(f"{stage.name} {state}")
            seen.add(stage.key)
        if execution.system.llms():
            assert isinstance(context.llm, Rehearsal)
            planned, before = context.llm.planned, len(context.llm.planned)
            execution.fit()
            execution.system.predict(job.queries)
            left.append(_calls(list(planned.values())[before:]))
        yield f"{execution.record.title}: {', '.join(left)}"
    if planned:
        yield f"In all: {_calls(planned.values())}. Retries, and replies that are cached, are not counted."


def _calls(planned: Iterable[Reply]) -> str:
    replies = list(planned)
    read, written = sum(reply.tokens_in for reply in replies), sum(reply.tokens_out for reply in replies)
    return f"at most {len(replies):,} calls, about {read:,} tokens in and {written:,} out"
