"""Two commands that ask for the same run."""

from crsbench.bench import run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.run import execute
from crsbench.bench.store.folder import RunFolder
from crsbench.systems.progress import Progress


def test_a_run_says_that_it_waits_for_another_process(out, monkeypatch):
    run("popularity", out=out, quiet=True)
    (held,) = [folder.lock() for folder in RunFolder.under(out) if folder.path.name.startswith("popularity")]
    held.acquire(timeout=0)
    waits = []

    def note(self, message):
        if message.startswith("Waiting"):
            waits.append(message)
            held.release()

    monkeypatch.setattr(Progress, "note", note)
    execute(configure(None, systems="popularity", out=out), Progress())
    assert waits == ["Waiting for another process, which is making popularity · demo-movies · recommend · seed 0."]
