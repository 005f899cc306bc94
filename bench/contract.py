"""What every system must do, as pytest tests for your own:

class TestMine(SystemContract):
    system = "mine.py:Mine"
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, ClassVar, cast

import pytest

from ..core.stages import StageCache
from ..datasets import Dialogue, Query, load
from ..datasets.model import TaskName
from ..datasets.titles.finder import ItemFinder
from ..systems import Context, Ranking, System
from ..systems.base import Prediction
from ..systems.hardware import Hardware
from ..systems.llm.service import Service
from ..systems.plugins import unused
from ..systems.presets import PRESETS, resolve
from ..systems.registry import find
from ..systems.saved.manifest import SavedFolder, SavedTask
from ..systems.saved.restoring import Restored
from ..systems.saved.writing import predict_in_order
from .run.job_runner import BATCH
from .saving.folder import Part, fill_folder, restored_again
from .tasks.base import Storing
from .tasks.registry import TASKS

__all__ = ["SystemContract"]

_TOLERANCE = 1e-3
"""How far two scores may differ. Padding a batch changes the rounding of fp32 sums."""
_SCORES_COMPARED, _ITEMS_COMPARED = 50, 10
"""Fewer items than scores are compared, since a near tie can move an item across the end of the list."""
_CHANGED_TURNS = (3, 2, 1)
"""Which turn is changed, for one dialogue after another."""


class _Case:
    """A system fitted for one task, on a CPU in fp32."""

    def __init__(self, contract: "SystemContract", task: TaskName, folder: Path) -> None:
        self.task, self.folder, self.data = (
            task,
            folder,
            load(contract.dataset or _class_of(contract.system).demo or TASKS[task].demo),
        )
        self._type = _class_of(contract.system)
        self._contract = contract
        self.dialogues = self.data.splits["test"][: contract.dialogues]
        self.queries = self.queries_of(self.dialogues)
        self.system = self.fitted(folder)
        self.predictions = _answers(self.system, self.queries)
        self.storing = Storing(ItemFinder(self.data.training), None, self.system.writes_masks)

    def fitted(self, folder: Path) -> System[Any]:
        system = self._made()
        system.fit(TASKS[self.task].training_data(self.data), self._context(folder))
        return system

    def saved_and_loaded(self, folder: Path) -> Restored:
        """It is saved in one place, and loaded in another, with an empty cache."""
        name, task = self._contract.system, cast(SavedTask, self.task)
        name, kind = (name, None) if isinstance(name, str) else (name.__name__, name)
        (folder / "saved").mkdir()
        parts = {task: Part(self._made, self._context(self.folder))}
        fill_folder(folder / "saved", name, name, self.data, parts, trials=2)
        moved = SavedFolder((folder / "saved").rename(folder / "moved"))
        return restored_again(moved, task, self.system.settings, self._context(folder / "empty"), kind)

    def _made(self) -> System[Any]:
        kind = unused(self._type)
        return kind(resolve(kind, self._contract.preset, self.data.name, self._contract.settings))

    def _context(self, folder: Path) -> Context:
        hardware, cache = Hardware("cpu", "fp32"), StageCache(folder)
        return Context(self.task, 0, hardware, cache, llm=Service(None, hardware, cache))

    def queries_of(self, dialogues: Sequence[Dialogue]) -> list[Query]:
        return [query for query, _ in TASKS[self.task].questions(dialogues, self.data)]

    def require_alike(self, these: Sequence[Prediction], those: Sequence[Prediction], why: str) -> None:
        assert len(these) == len(those), why
        for one, other in zip(these, those, strict=True):
            if isinstance(one, Ranking) and isinstance(other, Ranking) and len(one.scores):
                # Items whose scores are within the tolerance may swap.
                scores = dict(zip(other.items, other.scores, strict=False))
                top, other_top = list(one.scores[:_SCORES_COMPARED]), list(other.scores[:_SCORES_COMPARED])
                assert top == pytest.approx(other_top, abs=_TOLERANCE), why
                of_same_items = [scores.get(item) for item in one.items[:_ITEMS_COMPARED]]
                assert of_same_items == pytest.approx(top[:_ITEMS_COMPARED], abs=_TOLERANCE), why
            else:
                assert self._answer(one) == self._answer(other), why

    def _answer(self, prediction: Prediction) -> dict[str, Any]:
        line = TASKS[self.task].to_line(prediction, self.storing)
        return {key: value for key, value in line.items() if key not in ("usage", "details")}


class SystemContract:
    """The tests that every system must pass. Subclass it in a test file, and run pytest.

    Every test runs for each task that the system declares, on a CPU in fp32.

    Attributes:
        system: A class, or anything that `--systems` takes.
        settings: Changes to its settings, by dotted key.
        preset: The preset to test.
        dataset: Anything that `--datasets` takes. The default is the task's demo.
        dialogues: How many test dialogues are asked about.
    """

    system: ClassVar[str | type[System[Any]]]
    settings: ClassVar[Mapping[str, Any]] = {}
    preset: ClassVar[str] = "smoke"
    dataset: ClassVar[str | None] = None
    dialogues: ClassVar[int] = 8

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """Run each test for each of the system's tasks."""
        if "case" in metafunc.fixturenames:
            system = _class_of(self.system)
            metafunc.parametrize("case", system.tasks, indirect=True, scope="class")

    @pytest.fixture(scope="class")
    @classmethod
    def case(cls, request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> _Case:
        """The system, fitted for one task."""
        return _Case(cls(), request.param, tmp_path_factory.mktemp("stages"))

    def test_every_preset_resolves(self) -> None:
        """Each preset names only settings that the system has, with values that they take."""
        system = _class_of(self.system)
        for preset, _, dataset in (key.partition("/") for key in {*PRESETS, *system.presets}):
            assert isinstance(resolve(system, preset, dataset, self.settings), system.settings_type)

    def test_predictions_are_well_formed(self, case: _Case) -> None:
        """There is one for each query, of the task's type, and a ranking holds distinct items of the catalogue."""
        assert len([TASKS[case.task].to_line(each, case.storing) for each in case.predictions]) == len(case.queries)

    def test_a_query_alone_gets_what_it_gets_in_a_batch(self, case: _Case) -> None:
        """A new instance is asked one query at a time."""
        alone = _answers(case.fitted(case.folder), case.queries, size=1)
        case.require_alike(alone, case.predictions, "a prediction depends on the other queries, or on a cached stage")

    def test_changing_a_turn_changes_no_prediction_up_to_that_turn(self, case: _Case) -> None:
        """In `extract`, where a dialogue has one query, the changed dialogue is another one."""
        turns = [(d, list(d.turns)) for d in case.dialogues]
        edited = turns if TASKS[case.task].per_turn else turns[:1]
        for changed, (_, own) in zip(cycle(_CHANGED_TURNS), edited):
            own[changed : changed + 1] = [_changed(turn, case) for turn in own[changed : changed + 1]]
        queries = case.queries_of([dialogue._replace(turns=tuple(own)) for dialogue, own in turns])
        after = dict(zip(queries, _answers(case.fitted(case.folder), queries), strict=True))
        same = [place for place, query in enumerate(case.queries) if query in after]
        why = "a prediction depends on a later turn, or on another dialogue"
        case.require_alike([after[case.queries[at]] for at in same], [case.predictions[at] for at in same], why)

    def test_odd_contexts_are_answered(self, case: _Case) -> None:
        """An empty turn, and a long one full of special tokens, raise no error."""
        blank = case.queries[0].turns[0]._replace(text="", masked="", items=(), entities=())
        odd = {"empty": blank, "long": blank._replace(text="très <|endoftext|> [MASK] <movie> 🎬 " * 100)}
        for name, turn in odd.items():
            assert len(case.system.predict([case.queries[0]._replace(dialogue=name, turns=(turn,))])) == 1

    def test_the_same_seed_gives_the_same_predictions(self, case: _Case, tmp_path: Path) -> None:
        """It is trained a second time, with an empty cache."""
        again = _answers(case.fitted(tmp_path), case.queries)
        case.require_alike(again, case.predictions, "two fits with one seed differ: draw from context.seed")

    def test_a_saved_copy_gives_the_same_predictions(self, case: _Case, tmp_path: Path) -> None:
        """It is saved as by `bench save`, and loaded from another place with an empty cache."""
        again = _answers(case.saved_and_loaded(tmp_path), case.queries)
        case.require_alike(again, case.predictions, "a saved copy differs: keep what fit learns in a stage")


def _class_of(system: str | type[System[Any]]) -> type[System[Any]]:
    return find(system) if isinstance(system, str) else system


def _answers(system: System[Any] | Restored, queries: Sequence[Query], size: int = BATCH) -> list[Prediction]:
    """Asked as in a run, and returned in the order of `queries`."""
    return predict_in_order(system.predict, queries, size)


def _changed(turn: Any, case: _Case) -> Any:
    if not turn.items:
        return turn._replace(text="Something else.", masked="Something else.")
    item = case.data.catalogue[-1]
    return turn._replace(text=item.title, masked="<movie>", items=(item.id,), entities=(item.entity,))
