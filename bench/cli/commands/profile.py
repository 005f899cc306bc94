"""`bench profile`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from .. import flags


def profile(
    systems: flags.Systems = None,
    datasets: flags.Datasets = None,
    tasks: flags.Tasks = None,
    requests: Annotated[int | None, Option(metavar="N", help="To time at each batch size. Default: 100.")] = None,
    seconds: Annotated[float | None, Option(metavar="S", help="The most for each batch size. Default: 60.")] = None,
    warmup: Annotated[int | None, Option(metavar="N", help="Requests that are not timed. Default: 3.")] = None,
    batch_sizes: Annotated[str | None, Option(metavar="A,B", help="Default: 1,8,32.")] = None,
    clients: Annotated[str | None, Option(metavar="A,B", help="Time a service or an LLM under this load.")] = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Write the figure of --clients there.")] = None,
    price_in: flags.PriceIn = None,
    price_out: flags.PriceOut = None,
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
    from ...profile.profile import profile as measure
    from ...reports.writers import require_format

    require_format(format)  # a mistyped format should not cost the measurement
    result = measure(
        systems=flags.joined(systems),
        requests=requests,
        seconds=seconds,
        warmup=warmup,
        batch_sizes=batch_sizes,
        clients=clients,
        figures=figures,
        price_in=price_in,
        price_out=price_out,
        price_hour=price_hour,
        config=config,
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
    )
    flags.show(result.render(format))
    raise Exit(bool(result.failures))
