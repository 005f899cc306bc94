"""What batching gives a served model."""

import pytest

from crsbench.bench import profile, save
from services import served

CLIENTS = 32


@pytest.mark.parametrize(
    ("system", "preset", "task"),
    [("hybrid", "small", "recommend"), ("hybrid", "small", "respond"), ("dcrs", "smoke", "respond")],
)
def test_batched_against_unbatched(system, preset, task, once, tmp_path, out):
    data = {"datasets": "demo-movies", "tasks": task, "quiet": True}
    save(system, preset=preset, output=tmp_path / "model", **data)

    def under_load(batch_size):
        with served(tmp_path / "model", "--batch-size", batch_size) as url:
            load = {"clients": [1, CLIENTS], "requests": 640, "seconds": 10, "batch_sizes": [1]}
            rows = profile("http", set={"url": url}, out=out, **load, **data).rows
        assert [row["errors"] for row in rows] == [0, 0]
        return rows

    _, unbatched = under_load(1)
    _, (alone, batched) = once(lambda: under_load(CLIENTS))
    print(
        f"\n{system}, {task}: {batched['throughput']:.0f} requests a second from {CLIENTS} clients, and "
        f"{unbatched['throughput']:.0f} without batching; p50 {alone['p50']:.1f} ms for one client"
    )
    assert batched["throughput"] > 1.5 * unbatched["throughput"]
