"""`bench run`."""

from typing import Annotated

from typer import Exit, Option

from .. import flags


def run(
    systems: flags.Systems = None,
    label: Annotated[flags.Several, Option(metavar="[SYSTEM=]LABEL", help="A system's name in tables.")] = None,
    datasets: flags.Datasets = None,
    tasks: flags.Tasks = None,
    seeds: flags.Seeds = None,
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
    price_in: flags.PriceIn = None,
    price_out: flags.PriceOut = None,
    simulator: Annotated[
        str | None, Option(metavar="attributes|silent|llm", help="For converse; or FILE.py:Class. Default: attributes.")
    ] = None,
    simulator_llm: Annotated[str | None, Option(metavar="BACKEND:MODEL", help="Default: as --llm.")] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="The most in a talk. Default: 5.")] = None,
    shown: Annotated[int | None, Option(metavar="K", help="Items in each round of a talk. Default: 10.")] = None,
    replies: Annotated[
        str | None, Option(metavar="own|template", help="Who words a talk's lists. Default: own.")
    ] = None,
    config: flags.Config = None,
    jobs: flags.Jobs = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Do only part I of N, counted from 1.")] = None,
    executor: Annotated[str | None, Option(metavar="local|slurm", help="See the config's [slurm] table.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Ignore stored runs, cached stages and cached replies.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, stages and LLM calls, and stop.")] = False,
) -> None:
    """Train and score systems, and print them beside the trivial baselines."""
    from ...config.run_config import configure
    from ...run.dry_run import dry_run_lines
    from ...run.progress_bars import Bars
    from ...run.run import execute

    chosen = configure(
        config,
        systems=flags.joined(systems),
        label=label or None,
        datasets=flags.joined(datasets),
        tasks=flags.joined(tasks),
        preset=preset,
        set=flags.settings(set),
        sweep=flags.sweeps(sweep),
        split=split,
        limit=limit,
        out=out,
        data_dir=data_dir,
        device=device,
        precision=precision,
        llm=llm,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        max_calls=max_calls,
        max_tokens=max_tokens,
        price_in=price_in,
        price_out=price_out,
        simulator=simulator,
        simulator_llm=simulator_llm,
        rounds=rounds,
        shown=shown,
        replies=replies,
        seeds=seeds,
        jobs=jobs,
        shard=shard,
        executor=executor,
        fresh=fresh or None,
    )
    if dry_run:
        flags.show("\n".join(dry_run_lines(chosen)))
        return
    result = execute(chosen, Bars())
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))
