"""`bench study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .. import flags


def study(
    config: Annotated[Path, Argument(metavar="CONFIG.toml", help="The runs, with [[tables]] and [[figures]].")],
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Where the files go. Default: a folder named as the config.")
    ] = None,
    stored: Annotated[bool, Option("--stored", help="Run nothing, and use the runs in the config's folder.")] = False,
    datasets: flags.Datasets = None,
    seeds: flags.Seeds = None,
    preset: flags.Preset = None,
    set: flags.Set = None,
    sweep: flags.Sweep = None,
    limit: flags.Limit = None,
    out: flags.Out = None,
    data_dir: flags.DataDir = None,
    device: flags.Device = None,
    llm: flags.LLM = None,
    jobs: flags.Jobs = None,
) -> None:
    """Run what a config still needs, and write its tables, figures, appendix and references for a paper."""
    from ....datasets import InputError
    from ...config.run_config import configure
    from ...paper.study import Study
    from ...run.progress_bars import Bars

    if stored and any([datasets, seeds, preset, set, sweep, limit, device, llm, jobs]):
        raise InputError("--stored runs nothing, so it takes no flags for runs. To choose among runs, use --out.")
    chosen = configure(
        config,
        datasets=flags.joined(datasets),
        seeds=seeds,
        preset=preset,
        set=flags.settings(set),
        sweep=flags.sweeps(sweep),
        limit=limit,
        out=out,
        data_dir=data_dir,
        device=device,
        llm=llm,
        jobs=jobs,
    )
    files, warnings, failures = Study(chosen).make(output or Path(config.stem), Bars(), stored=stored)
    for warning in warnings:
        flags.note(f"Warning: {warning}")
    if files:
        flags.show("\n".join(map(str, files)))
    else:
        flags.note("No table was written, since it would lack these runs:\n" + "\n".join(failures))
    raise Exit(bool(failures))
