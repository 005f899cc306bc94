import dataclasses
import random
import re

import pytest

from crsbench.bench import run
from crsbench.datasets import (
    Dataset,
    Dialogue,
    Filter,
    FilterKey,
    FilterSpace,
    Graph,
    Preferences,
    Query,
    TrainingData,
    Turn,
    filter_examples,
)
from crsbench.systems.models.mentions.classifier import Cases, chances
from crsbench.systems.models.mentions.spotting import Spotter
from crsbench.systems.models.mentions.text import Text
from crsbench.systems.models.mentions.vocabulary import learn_vocabulary
from servers import tagged, transcript
from support import bench, cpu, fitted, make, means


def spotted(data, said):
    spotter = Spotter(data, learn_vocabulary(data))
    return {mention.pair for mention in spotter([Text.of(Turn("seeker", said, said))])}


def test_it_is_shown_beside_an_llm(server, out):
    scores = means(run("nl2api", llm=server.llm(), out=out, quiet=True), "f1")
    assert list(scores) == ["nl2api", "mentions"]
    assert scores["mentions"] > 0.8


@pytest.mark.parametrize(("dataset", "em", "f1"), [("multiwoz-h", 0.33, 0.88), ("sgd-restaurants", 0.56, 0.93)])
def test_it_reaches_its_figures_on_validation_dialogues(real, out, dataset, em, f1):
    real(dataset)
    result = run("mentions", datasets=dataset, split="valid", out=out, quiet=True)
    assert means(result, "em")["mentions"] >= em
    assert means(result, "f1")["mentions"] >= f1


def trips():
    """Synthetic bookings, each with a town and a time of its own. Every other customer refuses the offered time."""
    rng = random.Random(0)

    def trip(number):
        town = "".join(rng.choices("bdklmnprst", k=3) + rng.choices("aeiou", k=2)).title()
        asked, offered = (f"{hour}:{rng.randrange(10, 60)}" for hour in rng.sample(range(10, 24), 2))
        answer, time = ("Yes, take that.", offered) if number % 2 else ("No, I will wait.", asked)
        texts = [f"Hello. I am going to {town} at {asked}, please.", f"That is full. Would {offered} do?", answer]
        turns = tuple(Turn(("seeker", "recommender")[place % 2], text, text) for place, text in enumerate(texts))
        first, last = ((Filter("time", each), Filter("town", town.lower())) for each in (asked, time))
        return Dialogue(str(number), turns, Preferences(last, (first, last)))

    space = FilterSpace("trips", (FilterKey("time"), FilterKey("town")))
    return Dataset(
        "trips", {"train": [*map(trip, range(40))], "valid": [], "test": [*map(trip, range(40, 50))]}, [], space=space
    )


def test_it_finds_values_that_it_has_never_seen_and_takes_only_an_accepted_offer():
    dataset = trips()
    queries, labels = zip(*filter_examples(dataset.splits["test"]), strict=True)
    predicted = [answer.filters for answer in fitted("mentions", dataset, "extract").predict(queries)]
    assert predicted == [{key: [value] for key, value, _ in label.filters} for label in labels]


def test_a_text_keys_number_is_given_as_it_was_written():
    data = training(FilterKey("time"), ["6 pm"])
    assert (spotted(data, "At six pm."), spotted(data, "At 6 PM.")) == ({("time", "six pm")}, {("time", "6 pm")})


@pytest.mark.parametrize(
    ("said", "pair"),
    [
        ("A guest house, please", ("type", "guesthouse")),
        ("something moderately priced", ("pricerange", "moderate")),
        ("FOUR stars", ("stars", "4")),
        ("with parking", ("parking", "yes")),
    ],
)
def test_values_are_found_as_people_write_them(real, said, pair):
    assert pair in spotted(real("multiwoz-h").training, said)


def test_a_held_out_score_comes_from_a_model_that_never_saw_the_dialogue():
    """Only a dialogue's own feature gives its label away."""
    cases = Cases([[{f"own {number}": 1.0}] * 5 for number in range(20)], folds=5)
    classifier = cases.fit([[number % 2 == 0] * 5 for number in range(20)], 100)
    assert chances(classifier.weights, [{"own 0": 1.0}, {"own 1": 1.0}]) == pytest.approx([1, 0], abs=0.05)
    assert [own[0] for own in classifier.held_out] == pytest.approx([0.5] * 20, abs=0.05)


def test_a_dialogue_that_names_no_value_has_no_filter(laptops):
    (answer,) = fitted("mentions", laptops, "extract").predict([Query("new", (Turn("seeker", "Hello", "Hello"),))])
    assert answer.filters == {}


def test_without_a_pool_it_says_so(laptops):
    system = make("mentions")
    system.fit(dataclasses.replace(laptops.training, train=()), cpu("extract"))
    assert system.predict([filter_examples(laptops.splits["test"])[0].query])[0].filters == {}
    assert "no labelled dialogues" in system.notes[0]


def checker(laptops, *, knows):
    """An LLM for mentions-llm. It says yes if a dialogue with these turns has the value in its label."""
    everyone = [dialogue for split in laptops.splits.values() for dialogue in split]

    def answer(messages):
        shown, value = tagged("conversation", messages[-1][1]).split("\n"), messages[-1][1].split('"')[-2]
        meant = [d for d in everyone if {*shown} <= {*transcript(d.turns).split("\n")}]
        return "Yes." if not knows or any(pair.value == value for pair in meant[0].preferences.filters) else "No."

    return answer


@pytest.mark.parametrize("knows", [True, False])
def test_an_llm_is_trusted_with_doubtful_values_only_if_it_helps(server, laptops, out, knows):
    server.model = checker(laptops, knows=knows)
    result = run("mentions-llm", llm=server.llm(), set={"doubt": 0.02}, out=out)
    checked, plain = means(result, "fed").values()
    assert (checked < plain, checked == plain) == (knows, not knows)
    assert ("this run is mentions" in str(result)) != knows


def test_a_dry_run_counts_the_questions_about_the_test_dialogues_too(server, laptops, out):
    server.model = checker(laptops, knows=True)
    command = ("run", "--systems", "mentions-llm", "--llm", server.llm(), "--set", "doubt=0.02", "--out", out)
    (planned,) = re.findall(r"In all: at most (\d+) calls", bench(*command, "--dry-run").stdout)
    run("mentions-llm", llm=server.llm(), set={"doubt": 0.02}, out=out)
    assert int(planned) == len(server.asked)


def test_the_probability_of_yes_is_read_after_any_reasoning(server, laptops):
    server.model = lambda messages: "<think>No</think> Yes"
    server.likeliest = lambda messages: [
        {"<think>": 1.0},
        {"No": 1.0},
        {"</think>": 1.0},
        {" Yes": 0.5, "yes": 0.1, "No": 0.2, "Well": 0.2},
    ]
    system = fitted("mentions-llm", laptops, "extract", {"llm": server.llm()})
    query = filter_examples(laptops.splits["test"])[0].query
    (outcome,) = system._run([system._opinions(query, {("os", "linux"): 0.5})])
    assert outcome.result == {("os", "linux"): pytest.approx(0.75)}


def training(key, labels=()):
    said = (Turn("seeker", "Hi.", "Hi."),)
    train = [Dialogue(value, said, Preferences((Filter(key.name, value),))) for value in labels]
    return TrainingData(train, (), (), Graph(), FilterSpace("things", (key,)))


@pytest.mark.parametrize(
    ("key", "said", "value"),
    [
        (FilterKey("disk", type="number", unit="GB"), "At least 1 TB, please.", ">=1000"),
        (FilterKey("disk", type="number", unit="GB"), "From 1 to 2TB.", "1000-2000"),
        (FilterKey("price", type="number", unit="EUR"), "Under 2k.", "<2000"),
        (FilterKey("price", type="number", unit="EUR", decimal=","), "Bis 1.200 Euro.", "<=1200"),
        (FilterKey("load", type="number", unit="kg"), "1,200 kg", "1200"),
        (FilterKey("dryer", type="boolean"), "Without a dryer.", "no"),
    ],
)
def test_typed_values_are_found(key, said, value):
    assert (key.name, value) in spotted(training(key), said)


@pytest.mark.parametrize(("kind", "learned"), [("text", ["men", "women"]), ("name", ["men"])])
def test_only_names_that_are_alike_are_learned_as_one(kind, learned):
    assert learn_vocabulary(training(FilterKey("for", type=kind), ["men", "women"]))["values"]["for"] == learned
