"""The guides' commands give the output that the guides show."""

import json
import os
import re
import shutil
import subprocess

from services import example_service, served
from support import BENCH, EXAMPLES, ROOT


def shell(commands, folder, **variables):
    path = f"{BENCH.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | variables | {"PATH": path}
    return subprocess.run(["bash", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True)


def follow(guide, folder, replacements=(), seen=lambda text: text):
    """Run each `sh` block, and give the exit statuses. The output must have each line of a `text` block after it.

    A block that starts with a file's name in a comment is saved as that file. `seen` is applied to both outputs.
    """
    text = (ROOT / "docs" / "guides" / guide).read_text(encoding="utf-8")
    for old, new in replacements:
        text = text.replace(old, new)
    for content, name in re.findall(r"```\w+\n(# (\w+\.\w+)\n.*?)```", text, re.DOTALL):
        (folder / name).write_text(content, encoding="utf-8")
    statuses = []
    for commands, shown in re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", text, re.DOTALL):
        done = shell(commands, folder)
        for line in shown.splitlines():
            assert " ".join(seen(line).split()) in " ".join(seen(done.stdout).split()), done.stdout + done.stderr
        statuses.append(done.returncode)
    return statuses


def test_add_your_model(tmp_path):
    assert follow("add-your-model.md", tmp_path) == [0, 0, 0, 0]


def test_compare_systems(real, tmp_path):
    """With quick training, so the figures and what follows from them are not compared."""

    def without_figures(text):
        return re.sub(
            r"not significant|stopped early|winner(?!')|A is \w+|</?ins>|(?<![@\d])[\d.]+%?|[-+±*\\<,\[\]]", "", text
        )

    real("inspired")
    real("opendialkg")
    quick = [
        ("--seeds 3", "--seeds 2 --preset smoke"),
        ("--trials 8", "--trials 2"),
        ("--figures figures", "--figures figures --datasets inspired --protocol novel"),
    ]
    assert follow("compare-systems.md", tmp_path, quick, without_figures) == [0] * 6
    assert "2 for KBRD (tuned), none for ReDial" in (tmp_path / "table.tex").read_text()
    assert re.findall(r"\\cite\{(\w+)", (tmp_path / "table.tex").read_text()) == ["li2018towards", "chen2019towards"]
    assert "chen2019towards" in (tmp_path / "references.bib").read_text()


def test_gate_a_service(tmp_path):
    """`tox -e light` runs it too. sed stands in for the person at the spreadsheet."""
    for name in ("washer-export.csv", "washer-search.json"):
        shutil.copy(EXAMPLES / name, tmp_path)
    corrected = r"sed -i.bak -E '/,c07,3,/s/(price[^,]*),,/\1; load>=7,,/; /,c07,[12],/s/,,,/,x,,/' sheet.csv"
    with example_service() as good, example_service("--late") as bad:
        changes = [("http://127.0.0.1:8077", good), ("http://127.0.0.1:8078", bad)]
        changes.append(("bench label merge", f"{corrected} && bench label merge"))
        assert follow("gate-a-service.md", tmp_path, changes) == [0, 0, 0, 0, 0, 0, 1, 0]
        assert "FAILED" in (tmp_path / "summary.md").read_text(encoding="utf-8").upper()
        job = "\n".join(re.findall(r"run: (bench .*)", (EXAMPLES / "service-workflow.yml").read_text()))
        for url, status in ((good, 0), (bad, 1)):
            variables = {"SERVICE_URL": f"{url}/v1/chat/completions", "GITHUB_STEP_SUMMARY": "job.md"}
            assert shell(job, tmp_path, **variables).returncode == status


def test_serve_a_model(tmp_path):
    """With `recent`, which needs no training, so the titles and the figures are not compared."""

    def without_answers(text):
        return re.sub(r"(?<=recent:).*|(?<=\d\. )The .*|m\d{3}|(?<=title\": ).*|\d\.\d{4}", "", text)

    assert shell("bench save --systems recent --output first", tmp_path).returncode == 0
    with served(tmp_path / "first") as url:
        changes = [("hybrid", "recent"), ("http://127.0.0.1:8077", url), ("1,32", "1,4 --requests 8")]
        assert follow("serve-a-model.md", tmp_path, changes, without_answers) == [0] * 5
    (profile,) = tmp_path.glob("runs/*/*/http-*/profile.json")
    assert [(level["clients"], level["errors"]) for level in json.loads(profile.read_text())["levels"]] == [
        (1, 0),
        (4, 0),
    ]
