"""The guides' commands give the output that the guides show."""

import os
import re
import shutil
import subprocess

from services import example_service
from support import BENCH, EXAMPLES, ROOT


def shell(commands, folder, **variables):
    path = f"{BENCH.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | variables | {"PATH": path}
    return subprocess.run(["bash", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True)


def follow(guide, folder, replacements=()):
    """Run each `sh` block, and give the exit statuses. The output must have each line of a `text` block after it."""
    text = (ROOT / "docs" / "guides" / guide).read_text(encoding="utf-8")
    for old, new in replacements:
        text = text.replace(old, new)
    statuses = []
    for commands, shown in re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", text, re.DOTALL):
        done = shell(commands, folder)
        for line in shown.splitlines():
            assert " ".join(line.split()) in " ".join(done.stdout.split()), done.stdout + done.stderr
        statuses.append(done.returncode)
    return statuses


def test_gate_a_service(tmp_path):
    shutil.copytree(EXAMPLES / "washer-shop", tmp_path / "washer-shop")
    with example_service() as good, example_service("--broken") as bad:
        addresses = [("http://127.0.0.1:8077", good), ("http://127.0.0.1:8078", bad)]
        assert follow("gate-a-service.md", tmp_path, addresses) == [0, 0, 0, 1, 0, 0]
        assert all(part in (tmp_path / "summary.md").read_text(encoding="utf-8") for part in ("c03", "lang=de"))
        job = "\n".join(re.findall(r"run: (bench .*)", (EXAMPLES / "service-workflow.yml").read_text()))
        for url, status in ((good, 0), (bad, 1)):
            assert shell(job, tmp_path, SERVICE_URL=url, GITHUB_STEP_SUMMARY="job.md").returncode == status
