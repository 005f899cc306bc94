"""The commands that load systems."""

from typing import Annotated

from typer import Exit, Option

from . import flags


def run(
    systems: flags.Systems = None,
    datasets: flags.Datasets = None,
    tasks: flags.Tasks = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N-1. Default: 1.")] = None,
    preset: flags.Preset = None,
    set: flags.Set = None,
    sweep: flags.Sweep = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    out: flags.Out = None,
    data_dir: flags.DataDir = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    llm: flags.LLM = None,
    concurrency: flags.Concurrency = None,
    retries: flags.Retries = None,
    timeout: flags.Timeout = None,
    max_calls: flags.MaxCalls = None,
    max_tokens: flags.MaxTokens = None,
    config: flags.Config = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Runs at once on this machine. Default: 1.")] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Do only part I of N, counted from 1.")] = None,
    executor: Annotated[str | None, Option(metavar="local|slurm", help="See the config's [slurm] table.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Ignore stored runs, cached stages and cached replies.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, stages and LLM calls, and stop.")] = False,
) -> None:
    """Train and score systems, and print them beside the trivial baselines."""
    options = flags.given(locals(), "config", "dry_run")
    from ..bars import Bars
    from ..config import configure
    from ..preview import preview
    from ..runner import execute

    chosen = configure(config, **options)
    if dry_run:
        flags.show("\n".join(preview(chosen)))
        return
    result = execute(chosen, Bars())
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))


def profile(
    systems: flags.Systems = None,
    datasets: flags.Datasets = None,
    tasks: flags.Tasks = None,
    requests: Annotated[int | None, Option(metavar="N", help="To time at each batch size. Default: 100.")] = None,
    seconds: Annotated[float | None, Option(metavar="S", help="The most for each batch size. Default: 60.")] = None,
    warmup: Annotated[int | None, Option(metavar="N", help="Requests that are not timed. Default: 3.")] = None,
    batch_sizes: Annotated[str | None, Option(metavar="A,B", help="Default: 1,8,32.")] = None,
    price_in: Annotated[float | None, Option(metavar="PRICE", help="Of a million tokens in.")] = None,
    price_out: Annotated[float | None, Option(metavar="PRICE", help="Of a million tokens out.")] = None,
    price_hour: Annotated[float | None, Option(metavar="PRICE", help="Of this machine for an hour.")] = None,
    format: flags.DataFormat = "table",
    preset: flags.Preset = None,
    set: flags.Set = None,
    sweep: flags.Sweep = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    out: flags.Out = None,
    data_dir: flags.DataDir = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    llm: flags.LLM = None,
    concurrency: flags.Concurrency = None,
    retries: flags.Retries = None,
    timeout: flags.Timeout = None,
    max_calls: flags.MaxCalls = None,
    max_tokens: flags.MaxTokens = None,
    config: flags.Config = None,
) -> None:
    """Measure latency, throughput, memory and cost, and store them with the runs."""
    options = flags.given(locals(), "format")
    from .. import profiling
    from ..output import Output

    Output([], "").render(format)  # a mistyped format should not cost the measurement
    result = profiling.profile(**options)
    flags.show(result.render(format))
    raise Exit(bool(result.failures))
