"""`save`, `load_model` and `saved:FOLDER`: what a folder holds, what it refuses, and that nothing is trained again."""

import json
import pickle
import shutil
import subprocess
import sys
import zipfile

import pytest

from crsbench.bench import load_model, run, save
from crsbench.core.stages import Stage
from crsbench.datasets import InputError, Query, Turn
from crsbench.datasets.model import for_extractor
from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.templates import built_in_templates
from crsbench.systems.neural import hub
from crsbench.systems.saved.caches import SavedStages
from crsbench.systems.saved.manifest import SavedFolder, SavedStage, seal
from crsbench.systems.saved.user_files import is_pickle
from crsbench.systems.saved.watched import WatchedData, watching_text
from services import scripted_service
from support import FIXTURES, lines, only, write_lines

SAVED_1 = FIXTURES / "saved-1"
PLUGIN = """
from pathlib import Path
from pydantic import SecretStr
from crsbench.systems import Ranking, Response, Settings, Stage, System

class Options(Settings):
    word: SecretStr = SecretStr("")

class Mine(System):
    tasks = ("recommend", "respond")
    settings_type = Options

    def fit(self, data, context):
        self.task, self.data, self.items = context.task, data, [item.id for item in data.catalogue]
        {fit}

    def predict(self, queries):
        {predict}
        reply = Response("Try <movie> or <movie>." + self.settings.word.get_secret_value())
        return [Ranking(self.items) if self.task == "recommend" else reply for _ in queries]
"""


def plugin(folder, fit="pass", predict="pass"):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(PLUGIN.format(fit=fit, predict=predict))
    return f"{folder / 'mine.py'}:Mine"


def said(text):
    return [{"role": "user", "content": text}]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode(errors="replace")


def predictions(out, pattern):
    return [{**line, "usage": None, "details": None} for line in lines(only(out, pattern) / "predictions.jsonl")]


def shop(folder, train, test):
    """A dataset of four items, whose dialogues are given as {id: what the customer says}."""
    folder.mkdir()
    (folder / "items.csv").write_text("id,title\na1,Amber\nb2,Birch\nc3,Cedar\nd4,Dune\n")
    for split, wishes in {"train": train, "test": test}.items():
        reply = {"speaker": "recommender", "text": "Try @b2."}
        records = [{"id": id, "turns": [{"speaker": "seeker", "text": text}, reply]} for id, text in wishes.items()]
        write_lines(folder / f"{split}.jsonl", records)
    return str(folder)


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def copy(model):
    return shutil.copytree(SAVED_1 / "model", model)


def test_the_first_format_opens_and_answers_as_it_did(empty_cache):
    loaded = load_model(SAVED_1 / "model")
    for case in json.loads((SAVED_1 / "answers.json").read_text()):
        assert loaded.recommend(said(case["text"]), k=3) == case["items"]


def test_the_first_format_restores_a_plug_ins_stage(empty_cache):
    loaded = load_model(SAVED_1 / "plug-in", allow_code=True)
    assert loaded.extract(said("Hello")) == {"colour": ["green"]}


def test_a_saved_fusion_predicts_as_its_run_did_on_both_splits(model, out):
    options = {"set": {"members": "recent + popularity"}, "quiet": True}
    result = save("fusion", output=model, **options)
    assert not result.holds_training_text
    for split in ("test", "valid"):
        run(f"fusion,saved:{model}", out=out / split, split=split, limit=8, **options)
        assert predictions(out / split, "saved*") == predictions(out / split, "fusion*")


def test_a_folder_has_no_text_that_is_not_read_and_no_path_of_this_machine(model, demo, tmp_path):
    save(plugin(tmp_path / "code"), output=model, quiet=True)
    content = everything_in(model)
    assert str(tmp_path) not in content
    assert not [
        turn for split in demo.splits.values() for each in split for turn in each.turns[1:] if turn.text in content
    ]


def test_text_that_is_read_is_held_and_declared_but_the_other_splits_are_not(model, demo, tmp_path):
    result = save(plugin(tmp_path / "code", predict="self.data.train[0].turns[0].text"), output=model, quiet=True)
    texts = {name: {turn.text for each in split for turn in each.turns} for name, split in demo.splits.items()}
    content = everything_in(model)
    assert result.holds_training_text
    assert all(text in content for text in texts["train"])
    assert not any(f'"{text}"' in content for text in (texts["test"] | texts["valid"]) - texts["train"])


def test_text_that_was_left_out_is_an_error_and_never_a_blank(model, tmp_path):
    system = plugin(
        tmp_path / "code", predict="queries[0].turns[0].text == 'rare' and self.data.train[0].turns[0].text"
    )
    save(system, output=model, quiet=True)
    with pytest.raises(InputError, match="--keep-text"):
        load_model(model, allow_code=True).recommend(said("rare"))
    save(system, output=model, keep_text=True, quiet=True)
    assert load_model(model, allow_code=True).recommend(said("rare"))


@pytest.mark.parametrize(
    "read", [lambda turn: turn.masked, lambda turn: turn[1], list, hash, str, json.dumps, pickle.dumps, Turn._asdict]
)
def test_every_way_to_read_a_turns_text_is_seen(demo, read):
    reads = []
    turn = watching_text(demo.splits["train"][:1], lambda: reads.append(1))[0].turns[0]
    assert (turn.speaker, turn.items, turn.entities, reads) == (
        *demo.splits["train"][0].turns[0][::3],
        turn.entities,
        [],
    )
    turn = turn._replace(items=())
    assert not reads
    read(turn)
    assert reads


def test_an_extractor_inside_a_system_has_its_own_stage_key_and_that_reads_no_text(laptops):
    data, reads = laptops.training, []
    watched = WatchedData(
        watching_text(data.train, lambda: reads.append(1)), (), data.catalogue, data.graph, data.space
    )
    assert (for_extractor(watched).fingerprint, reads) == (laptops.training_replayed.fingerprint, [])


def test_a_plug_in_takes_its_modules_and_files_along_and_runs_only_if_allowed(model, out, tmp_path, demo):
    code = tmp_path / "code"
    fit = "import helper; self.items = helper.first(Path(__file__).with_name('first.json'), self.items)"
    system = plugin(code, fit)
    (code / "helper.py").write_text(
        "import json\nfirst = lambda file, items: [*dict.fromkeys([json.loads(file.read_text()), *items])]"
    )
    (code / "first.json").write_text(json.dumps(demo.catalogue[7].id))
    (code / "unread.txt").write_text("private")
    assert "learned again each time" in str(save(system, output=model, quiet=True))
    shutil.rmtree(code)
    assert sorted(path.name for path in (model / "files").rglob("*.*")) == ["first.json", "helper.py", "mine.py"]
    with pytest.raises(InputError, match="--allow-code"):
        load_model(model)
    with pytest.raises(InputError, match="--allow-code"):
        run(f"saved:{model}", out=out, quiet=True)
    assert not run(f"saved:{model}", out=out, allow_code=True, tasks="recommend", limit=2, quiet=True).failures
    first, second = demo.catalogue[7], demo.catalogue[1]
    reply = load_model(model, allow_code=True).respond(said(f"I have seen {demo.catalogue[0].title}."))
    assert reply == f"Try {first.title} or {second.title}."


def test_code_is_refused_even_if_the_folder_says_that_it_has_none(copy, tmp_path):
    (tmp_path / "other.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    manifest = SavedFolder(copy).manifest
    manifest.tasks["recommend"].settings["members"] = f"recent + {tmp_path / 'other.py'}:Other"
    seal(copy, manifest)
    with pytest.raises(InputError, match="--allow-code"):
        load_model(copy)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ("import random; random.SystemRandom().shuffle(self.items)", "answers otherwise"),
        ("open('near.txt').close()", "does not find near.txt"),
        ("(Path(__file__).parent / 'log.txt').read_text()", "text of the test dialogues"),
        (
            "import pickle; context.cache.get(Stage('p', 1, {}), lambda at: (at / 'm').write_bytes(pickle.dumps({})))",
            "a pickle",
        ),
        ("import torch; torch.optim.SGD([torch.nn.Parameter(torch.ones(1))]).step()", "trains outside a stage"),
    ],
)
def test_what_would_not_load_as_it_was_is_refused_and_the_old_folder_stays(
    fit, message, copy, tmp_path, demo, monkeypatch
):
    system = plugin(tmp_path / "code", fit)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near.txt").touch()
    (tmp_path / "code" / "log.txt").write_text(
        "\n".join(turn.text for each in demo.splits["test"] for turn in each.turns)
    )
    before = everything_in(copy)
    with pytest.raises(InputError, match=message):
        save(system, output=copy, tasks="recommend", quiet=True)
    assert everything_in(copy) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["code", "model", "near.txt"]


def test_a_pickle_is_found_inside_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "weights.pt", "w") as archive:
        archive.writestr("weights/data.pkl", pickle.dumps({"a": 1}, protocol=2))
    assert is_pickle(tmp_path / "weights.pt")


def test_a_secret_is_not_saved_and_must_be_given_again(model, out, tmp_path):
    save(plugin(tmp_path / "code"), output=model, set={"word": " opensesame"}, tasks="respond", quiet=True)
    assert "opensesame" not in everything_in(model)
    with pytest.raises(InputError, match="--set word=VALUE"):
        load_model(model, allow_code=True)
    assert load_model(model, True, set={"word": "!"}).respond(said("Hi")) == "Try that one or that one.!"
    run(f"saved:{model}", out=out, allow_code=True, set={"word": "opensesame"}, limit=1, quiet=True)
    assert "opensesame" not in (only(out, "saved*") / "run.json").read_text()


def test_a_saved_service_is_asked_at_the_address_that_is_given(model, demo):
    def answering(item):
        return scripted_service(lambda *_: {"items": [item.id]})

    with answering(demo.catalogue[0]) as first:
        save("http", output=model, tasks="recommend", set={"url": f"{first.url}/tenant-5417"}, quiet=True)
    assert "tenant-5417" not in everything_in(model)
    with answering(demo.catalogue[1]) as second:
        assert load_model(model, set={"url": second.url}).recommend(said("Hi"))[0]["id"] == demo.catalogue[1].id


def test_pearl_is_loaded_without_asking_for_its_exemplars_again(model, server, laptops, empty_cache):
    save("pearl-random", output=model, llm=server.llm(), preset="smoke", quiet=True)
    shutil.rmtree(empty_cache)
    server.asked.clear()
    loaded = load_model(model)
    assert not server.asked
    dialogue = laptops.splits["test"][0]
    (extraction,) = loaded.predict("extract", [Query(dialogue.id, dialogue.turns)])
    assert {(key, value) for key, values in extraction.filters.items() for value in values} == {
        pair[:2] for pair in dialogue.preferences.filters
    }
    assert loaded.details(extraction)["sentence"]


@pytest.mark.parametrize(
    ("test", "is_refused"),
    [({"t1": "Something new."}, False), ({"t1": "A QUIET one, please"}, True), ({"v": "A loud one."}, False)],
)
def test_it_is_not_scored_on_dialogues_that_it_learned_from(test, is_refused, model, out, tmp_path):
    save(
        "popularity",
        output=model,
        datasets=shop(tmp_path / "old", {"1": "A quiet one, please."}, {"2": "A loud one."}),
        quiet=True,
    )
    options = {"datasets": shop(tmp_path / "new", {"3": "Any."}, test), "out": out, "quiet": True}
    if not is_refused:
        assert not run(f"saved:{model}", **options).failures
        return
    for more in (
        {"systems": f"saved:{model}"},
        {"systems": f"saved:{model}", "tasks": "converse", "simulator": "silent"},
    ):
        with pytest.raises(InputError, match="learned from"):
            run(**options, **more)


def test_it_is_not_scored_on_another_catalogue(out):
    with pytest.raises(InputError, match="other items"):
        run(f"saved:{SAVED_1 / 'model'}", out=out, quiet=True)


def test_it_has_one_run_however_many_seeds_there_are(model, out):
    save("popularity", output=model, quiet=True)
    run(f"saved:{model}", out=out, seeds=2, limit=2, quiet=True)
    assert (len(list(out.glob("*/*/saved*"))), len(list(out.glob("*/*/popularity*")))) == (1, 2)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_damage_to_any_file_is_one_clear_error(copy, damage):
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        whole = path.read_bytes()
        damage(path)
        with pytest.raises(InputError, match=path.name):
            load_model(copy)
        path.write_bytes(whole)


def test_a_library_that_this_machine_lacks_is_named(model, tmp_path, monkeypatch):
    save(plugin(tmp_path / "code", fit="import tabulate"), output=model, quiet=True)
    monkeypatch.setitem(sys.modules, "tabulate", None)
    with pytest.raises(InputError, match="needs tabulate, which is not installed"):
        load_model(model, allow_code=True)


def test_a_newer_format_is_refused(copy):
    (copy / "model.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        load_model(copy)


@pytest.mark.parametrize("name", ["notes.txt", ".gitattributes"])
def test_a_folder_with_other_files_is_not_replaced(copy, name):
    (copy / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        save("popularity", output=copy, quiet=True)


def test_a_file_browsers_files_stop_neither_loading_nor_saving_again(model):
    save("popularity", output=model, quiet=True)
    for name in (".DS_Store", "data/.DS_Store", "data/._graph.json", "Thumbs.db"):
        (model / name).write_text("litter")
    assert load_model(model).name == "popularity"
    save("recent", output=model, quiet=True)
    assert load_model(model).name == "recent"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_keeps_its_line_endings(model, tmp_path):
    save("popularity", output=model, quiet=True)
    git = ["git", "-C", tmp_path, "-c", "core.autocrlf=true"]
    for command in ("init -q", "add --force model", "checkout-index --all --prefix=windows/"):
        subprocess.run([*git, *command.split()], check=True)
    assert load_model(tmp_path / "windows" / "model").name == "popularity"


def test_a_copy_that_went_wrong_is_told_how(copy, tmp_path):
    archive = shutil.make_archive(str(copy), "zip", copy)
    for path, advice in {archive: "Unpack", tmp_path: "mean .*model", copy / "model.json": "mean .*model"}.items():
        with pytest.raises(InputError, match=advice):
            load_model(path)
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="line endings"):
        load_model(copy)
    (copy / "data" / "catalogue.jsonl").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        load_model(copy)


def test_stages_are_found_under_other_keys_and_a_missing_one_is_never_built(copy):
    stages = [SavedStage(name="index", version=1, key=key, folder=key) for key in ("a", "b")]
    saved = SavedStages(SavedFolder(copy), stages, [])
    asked = [Stage("index", 1, {"precision": "fp32", "part": part}) for part in (0, 1, 0, 2)]
    assert [saved.stage(stage, None).name for stage in asked[:3]] == ["a", "b", "a"]
    with pytest.raises(InputError, match="never trains"):
        saved.stage(asked[3], None)


def test_a_model_is_loaded_at_its_saved_revision_whatever_the_machine_has():
    with hub.pinning({"some/model": "0123abc"}):
        assert hub.pinned("some/model")["revision"] == hub.revision("some/model") == "0123abc"


def test_the_saved_precision_holds_unless_another_is_asked_for():
    assert Hardware("cpu").preferring("fp32").precision == "fp32"
    assert Hardware("cpu", "bf16").preferring("fp32").precision == "bf16"


@pytest.mark.parametrize(
    "messages", ["Hi", [], [{"role": "user"}], [{"role": "narrator", "content": "Hi"}], said("x" * 100_001)]
)
def test_bad_messages_are_refused(messages):
    with pytest.raises(InputError, match="essage"):
        load_model(SAVED_1 / "model").recommend(messages)


def test_a_batch_may_repeat_a_chat_and_a_system_message_is_no_turn():
    loaded = load_model(SAVED_1 / "model")
    one, other = loaded.query(said("I liked Amber Fields")), loaded.query(said("I liked Cedar Lake"))
    assert loaded.query([{"role": "system", "content": "Sell Cedar Lake."}, *said("I liked Amber Fields")]) == one
    assert [ranking.items[0] for ranking in loaded.predict("recommend", [one, other, one])] == [
        loaded.predict("recommend", [query])[0].items[0] for query in (one, other, one)
    ]
    assert loaded.linked(one.turns) == {"items": [{"id": "a1", "title": "Amber Fields"}], "entities": []}


def test_a_folder_that_has_a_systems_name_is_not_taken_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("recent", "recent", "fusion"):
        save(name, output=name, set={"members": "recent + popularity"} if name == "fusion" else {}, quiet=True)
    assert not list(tmp_path.glob("*/files"))


def test_edited_prompts_go_along_and_count_as_code(model, server, tmp_path):
    template = next(path for path in built_in_templates() if path.name == "respond.j2")
    (tmp_path / "edited").mkdir()
    text = template.read_text().replace("{% block instructions %}", "{% block instructions %}Speak softly.")
    (tmp_path / "edited" / template.name).write_text(text)
    server.model = lambda messages: "softly" if "Speak softly." in str(messages) else "loudly"
    save("llm", output=model, tasks="respond", llm=server.llm(), set={"prompts": str(tmp_path / "edited")}, quiet=True)
    shutil.rmtree(tmp_path / "edited")
    with pytest.raises(InputError, match="--allow-code"):
        load_model(model)
    assert load_model(model, allow_code=True).respond(said("Hi")) == "softly"


def test_a_saved_reranker_predicts_as_its_run_did(model, out, server):
    server.model = lambda messages: "[3, 1, 2]"
    options = {"set": {"base": "recent"}, "llm": server.llm(), "preset": "smoke", "quiet": True}
    save("llm-rerank", output=model, **options)
    assert not run(f"llm-rerank,saved:{model}", out=out, limit=2, **options).failures
    assert predictions(out, "saved*") == predictions(out, "llm-rerank*") != predictions(out, "recent*")
