"""How long simulated conversations take."""

from crsbench.bench import run
from crsbench.bench.analysis.results import stored_runs


def test_1000_redial_talks_with_hybrid(once, real, out):
    """The talks with both customers, once `hybrid` is trained. Its size, and so its speed, is that of `small`."""
    real("redial")
    options = {"datasets": "redial", "set": {"training.max_examples": 256}, "out": out, "quiet": True}
    run("hybrid", tasks="recommend", limit=1, **options)
    taken, result = once(lambda: run("hybrid", tasks="converse", replies="template", limit=310, **options))
    (record,) = (each for _, each in stored_runs(out) if (each.system, each.setup) == ("hybrid", "attributes"))
    print(f"\n{record.examples} talks: {record.seconds['predict']:.1f} s, and {taken:.1f} s for the whole command")
    assert (record.examples >= 1000, result.failures) == (True, [])
    assert taken < 120
