"""Times of a system's tracked steps, and the peak memory of one piece of work."""

import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from crsbench.systems.progress import Progress


def now():
    """The time, once the GPU has done what it was given."""
    if on_gpu():
        sys.modules["torch"].cuda.synchronize()
    return time.perf_counter()


def on_gpu():
    """Whether this process has used a GPU. Work that needs no torch is not made to import it."""
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


class Clock(Progress):
    def __init__(self):
        self.seconds = {}

    def track(self, steps, what):
        started = now()
        yield from steps
        self.seconds[what] = now() - started


def apart(function, *arguments):
    """The result, and the peak memory in GB, from a process of its own. The memory is the GPU's, if one was used."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    """Linux only. `ru_maxrss` would start from the parent's peak."""
    result = function(*arguments)
    if on_gpu():
        return result, sys.modules["torch"].cuda.max_memory_allocated() / 1e9
    return result, int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9
