"""What keeps the saved systems of a release loading in every later one."""

import json
import tomllib
from pathlib import Path

from crsbench.systems.saved.caches import Learned
from crsbench.systems.saved.manifest import SavedFolder

PINS = Path(__file__).with_name("saved_parts.toml")
ADVICE = """\
Saved folders of {system} would no longer load: for {task} they hold {pinned}, and it now needs {needed}.
- If only training has changed, and the old files still mean the same, keep the stage's version. Add an input such as
  "recipe": 2 to the stage, so that runs train again.
- If the files or the exemplars' prompts have changed, put that behind a new setting. Let its default in the class be
  the old behaviour, and turn it on in the presets. Put a folder of the last release in tests/fixtures, and test it.
- After that, or if no release has saved this system, or if only the demo data or a test's service has changed, write
  this under [{system}] in tests/saved_parts.toml:
{task} = {needed}"""


def require_pinned_parts(system, task, path):
    """Fail unless the folder at `path` has the stages and learned values that the system's older folders have."""
    folder = SavedFolder(path)
    entry = folder.manifest.tasks[task]
    learned = folder.file(entry.learned).json_lines(Learned) if entry.learned else []
    stages = [f"{stage.name} v{stage.version}" for stage in entry.stages]
    needed = sorted([*stages, *(value["name"] for value in learned)])
    pinned = tomllib.loads(PINS.read_text()).get(system, {}).get(task, [])
    assert needed == pinned, ADVICE.format(system=system, task=task, pinned=pinned, needed=json.dumps(needed))
