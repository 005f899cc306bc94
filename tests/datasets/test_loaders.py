"""The readers, on small invented files."""

import json

import pytest

from crsbench.core.reading import File
from crsbench.datasets import Graph, InputError, examples, load
from crsbench.datasets.examples import sample_dialogues
from crsbench.datasets.files.csv_tables import read_columns
from crsbench.datasets.linking import Linker
from crsbench.datasets.titles.masks import mask_titles


def address(name):
    return f"<http://dbpedia.org/resource/{name}>"


def conversation(id, *messages):
    sent = [{"senderWorkerId": sender, "text": text} for sender, text in messages]
    return json.dumps({"conversationId": id, "initiatorWorkerId": 1, "movieMentions": [], "messages": sent})


@pytest.fixture
def redial_folder(tmp_path, empty_cache):
    test = conversation(
        "t",
        (1, "a  comedy\nlike @7,"),
        (1, "not @Misery or @99"),
        (2, ""),
        (1, "well?"),
        (2, "try@8 &amp; @7 or @8"),
    )
    files = {
        "movies_with_mentions.csv": 'movieId,movieName,nbMentions\n7,Oval Ferry  (1999),1\n8,"Kettle, Idle",2\n',
        "entity2id.json": json.dumps({address("Oval_Ferry"): 1, "8": 2, address("Comedy"): 3}),
        "id2entity.jsonl": json.dumps({"7": address("Oval_Ferry"), "8": None}),
        "id2info.json": json.dumps({"7": {"name": "x", "genre": ["Comedy"], "star": [], "plot": "Ferry | kettle."}}),
        "dbpedia_subkg.json": json.dumps({"1": [[5, 3]]}),
        "train_data.jsonl": "\n".join(conversation(number, (1, "hi")) for number in range(1002)),
        "test_data.jsonl": test,
    }
    (tmp_path / "redial").mkdir()
    for name, text in files.items():
        (tmp_path / "redial" / name).write_text(text)
    return tmp_path / "redial"


def test_redial_turns(redial_folder):
    dataset = load("redial", redial_folder.parent)
    opening, empty, _, offer = dataset.splits["test"][0].turns
    assert opening.text == "a comedy like Oval Ferry (1999), not @Misery or @99"
    assert (opening.items, opening.entities) == (("7",), (2, 0))
    assert (empty.speaker, empty.masked) == ("recommender", "")
    assert offer.masked == "try<movie> & <movie> or <movie>"
    assert [(e.query.id, e.targets) for e in examples(dataset.splits["test"], "recommend")] == [("t:3", ["8", "7"])]
    assert [dialogue.id for dialogue in dataset.splits["train"]] == ["0", "1"]
    attributes = [[pair[:2] for pair in item.attributes] for item in dataset.catalogue]
    assert attributes == [[("genre", "comedy"), ("plot", "Ferry | kettle.")], []]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("test_data.jsonl", '\n{"conversationId": 1}', "test_data.jsonl, line 2: initiatorWorkerId"),
        ("test_data.jsonl", '{"conversationId": ', "line 1: Invalid JSON"),
        ("test_data.jsonl", conversation("5", (1, "hi")), r"dialogue \(5\) is in ReDial.s files more than once"),
        ("train_data.jsonl", conversation("5", (1, "hi")), "Is the file complete"),
        ("movies_with_mentions.csv", "id,name\n7,x", "no header row with the columns movieId, movieName"),
        ("movies_with_mentions.csv", "movieId,movieName\n9,x", "movie '9'"),
        ("movies_with_mentions.csv", "movieId,movieName\n7,x,y", "line 2: 3 cells"),
        ("dbpedia_subkg.json", '{"1": [[5, 44]]}', "entity 44"),
    ],
)
def test_a_bad_file_names_the_cause(redial_folder, name, text, message):
    (redial_folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load("redial", redial_folder.parent)


@pytest.mark.parametrize(
    "text",
    [
        'movieId,movieName\n7,"Café, Oval"\n',
        "\ufeffMOVIEID;Movie Name\r\n\r\n7;Café, Oval\r\n;\r\n",
        'Our films\n\n"movieName"\t"movieId"\nCafé, Oval\t 7',
    ],
)
def test_csv_as_people_save_it(text):
    assert list(read_columns(File("f", text.encode()), "movieId", "movieName")) == [("7", "Café, Oval")]


def test_text_that_is_not_utf8_is_refused():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        File("f", "Café".encode("cp1252")).text()


@pytest.mark.parametrize(
    ("text", "titles", "masked"),
    [
        ("oval ferry II or Oval Ferry", ["Oval Ferry", "Oval Ferry II"], "<movie> or <movie>"),
        ("is it It?", ["It"], "is it <movie>?"),
        ("Kettles, Kettle 2", ["Kettle"], "Kettles, <movie> 2"),
        ("Idle! the movie", ["Idle!", "Movie"], "<movie> the <movie>"),
        (
            "私はKettleと東京物語が好き、Kettlesは嫌い",
            ["Kettle", "東京物語"],
            "私は<movie>と<movie>が好き、Kettlesは嫌い",
        ),
        ("Überkettle, Kettleé, Kettle", ["Kettle"], "Überkettle, Kettleé, <movie>"),
    ],
)
def test_inspired_masking(text, titles, masked):
    assert mask_titles(text, titles) == masked


def test_linker():
    names = ["Oval_Ferry", "Mossy_Ánchor_Studios", "Kettle", "The_Compass", "Comedy", "Romantic_comedy", "Far_Away"]
    linker = Linker(Graph(tuple(map(address, names)), 1, ((0, 0, 1), (0, 0, 2), (0, 0, 3), (1, 0, 6))), {0})
    assert linker.link("mossy anchor studios' Rom-Coms beat any comedy") == [1, 5, 4]
    assert linker.link("a romantic comedy") == [5]
    assert linker.link("Oval Ferry: the kettle, the compass, far away, mossy, anchor studios") == []


def test_the_demo_is_the_same_everywhere(demo):
    assert demo.fingerprint == "89b363ff4c5d2e6e"
    assert "synthetic" in demo.notes[0]


def test_a_limit_is_a_fixed_nested_sample(demo):
    dialogues = demo.splits["test"]
    five, twenty = sample_dialogues(dialogues, 5), sample_dialogues(dialogues, 20)
    assert len(five) == 5
    assert set(five) < set(twenty)
    assert set(sample_dialogues(dialogues[::-1], 5)) == set(five)
