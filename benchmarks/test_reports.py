import json

from crsbench.bench import report, run
from support import altered, bench, knowing


def test_a_report_with_all_tests_on_20_redial_runs(once, seconds, real, tmp_path, empty_cache):
    """The command, with no score cached: 10 systems, 2 seeds, 3 protocols, every row tested against one."""
    real("redial")
    run("recent", datasets="redial", out=tmp_path / "real", quiet=True)
    (source,) = (tmp_path / "real").glob("*/*/recent*")
    for number in range(20):
        about = {"system": f"s{number // 2}", "label": f"s{number // 2}", "seed": number % 2}
        altered(source, tmp_path / "runs" / str(number), knowing(0.01 * (1 + number // 2), number), **about)

    def command():
        return bench("report", tmp_path / "runs", "--reference", "s0", "--format", "json")

    first, done = once(command)
    again, _ = seconds(command)
    print(f"\nfirst {first:.1f} s, again {again:.1f} s")
    assert sum(row["p"] is not None for row in json.loads(done.stdout)) == 9 * 3 * 7
    assert first < 10


def test_twice_the_systems_take_twice_the_time(once, seconds, tmp_path, empty_cache):
    """With their scores cached."""
    run("recent", out=tmp_path / "real", quiet=True)
    (source,) = (tmp_path / "real").glob("*/*/recent*")
    for number in range(200):
        folder = tmp_path / "runs" / str(number // 100) / str(number)
        altered(source, folder, knowing(number / 400, number), system=f"s{number}", label=f"s{number}")
    str(report(tmp_path / "runs"))
    half, _ = seconds(lambda: str(report(tmp_path / "runs" / "0")))
    whole, _ = once(lambda: str(report(tmp_path / "runs")))
    print(f"\n100 systems {half:.2f} s, 200 systems {whole:.2f} s")
    assert whole < 2.4 * half
