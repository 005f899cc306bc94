"""Runs spread over several processes on this machine, for `--jobs`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import psutil

from ....core.writing import replace_file
from ....systems.hardware import usable_gpus
from ....systems.progress import Progress
from ...config.run_config import RunConfig
from ...store.folder import Run
from ..progress_bars import Bars
from .serial import Jobs
from .worker import collect, do_runs, worker_options

_POLL_SECONDS = 0.2


def run_in_processes(config: RunConfig, jobs: Jobs, progress: Progress) -> tuple[list[Run], list[str]]:
    """Each worker takes the next run that no other has claimed."""
    count = min(config.jobs, len(jobs))
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        request = {"config": worker_options(config, count), "quiet": type(progress) is Progress, "parent": os.getpid()}
        (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        workers = []
        for environment in environments(count, _gpus(config)):
            # -P keeps the working folder, where `datasets` could be ours, off the import path.
            command = [sys.executable, "-P", "-m", __name__, name]
            workers.append(
                stack.enter_context(subprocess.Popen(command, env=os.environ | environment, stdin=subprocess.DEVNULL))
            )
            stack.callback(workers[-1].terminate)
        for worker in workers:
            worker.wait()
        return collect(jobs, [json.loads(path.read_bytes()) for path in folder.glob("*.outcome")])


def _gpus(config: RunConfig) -> list[str]:
    """The GPUs to share out among the workers. A device that is named by number is shared."""
    if config.device.lower() not in ("auto", "cuda"):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [visible.split(",")[number] if visible else str(number) for number in usable_gpus()]


def environments(workers: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each worker gets a share of the cores, and the next GPU in turn."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", str(max(cores // workers, 1)))}
    return [threads | ({"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} if gpus else {}) for n in range(workers)]


def _end_with_the_parent(pid: int) -> None:
    """End this process when its parent ends.

    It polls, since on Windows a thread that waits on standard input can hang the loading of a native library.
    """
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    os._exit(1)


def main() -> None:
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_bytes())
    Thread(target=_end_with_the_parent, args=[request["parent"]], daemon=True).start()
    with suppress(KeyboardInterrupt):
        for outcome in do_runs(request["config"], folder, Progress() if request["quiet"] else Bars(lines=True)):
            replace_file(folder / f"{outcome['place']}.outcome", json.dumps(outcome).encode())


if __name__ == "__main__":
    main()
