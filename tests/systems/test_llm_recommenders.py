"""`llm`, `llm-rerank` and `fusion`, and plug-ins that give titles."""

import json
import random
import re

import pytest

from crsbench.bench import check, report, run, score
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.datasets import InputError, examples
from crsbench.datasets.examples import sample_dialogues
from crsbench.systems.models.fusion import weights
from servers import tagged, transcript
from support import EXAMPLES, fitted, lines, means, only, write_lines

LIMIT = 4
RECOMMEND = {"tasks": "recommend", "limit": LIMIT}


@pytest.fixture
def answers(demo):
    """For a prompt: the turn that came next in the demo, and the titles of its items."""
    titles = {item.id: item.title for item in demo.catalogue}
    asked = examples(sample_dialogues(demo.splits["test"], LIMIT), "respond")
    turns = {transcript(each.query.turns): each for each in asked}
    assert len(turns) == len(asked)

    def next_turn(messages):
        example = turns[tagged("conversation", messages[-1][1][messages[-1][1].rindex("<conversation>") :])]
        return example.answer.text, [titles[id] for id in example.targets]

    return next_turn


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_an_llm_that_lists_the_target_second_scores_that(server, answers, out, backend):
    server.model = lambda messages: f"Sure!\n1. No Such Film\n2. **{answers(messages)[1][0]}** - a good fit"
    result = run("llm", llm=server.llm(backend), price_in=2, price_out=10, out=out, **RECOMMEND)
    scores = {
        row["metric"]: row["mean"] for row in result.rows if (row["label"], row["protocol"]) == ("llm", "standard")
    }
    assert (scores["recall@1"], scores["mrr@10"], scores["unknown-share"], scores["calls"]) == (0, 0.5, 0.5, 1)
    assert scores["cost"] == pytest.approx((2 * scores["tokens-in"] + 10 * 7) / 1000)
    assert "recall@50" not in scores
    assert len(server.asked) == len(lines(only(out, "llm*") / "predictions.jsonl"))
    assert {label["speaker"] for label in lines(only(out, "llm*") / "labels.jsonl")} == {"recommender"}
    assert any(file.name.endswith("-cost.png") for file in report(out, protocol="standard").figures(out / "figures"))


def test_a_list_that_is_cut_off_keeps_its_whole_lines(server, answers, out):
    server.model = lambda messages: f"1. {answers(messages)[1][0]}\n2. The Dist"
    server.fault = lambda messages: "cut"
    result = run("llm", llm=server.llm(), out=out, **RECOMMEND)
    assert (means(result, "recall@1")["llm"], means(result, "bad-replies")["llm"]) == (1, 0)
    assert means(report(out, metrics="unknown-share"), "unknown-share")["llm"] == 0


def test_an_llm_that_writes_the_reference_with_titles_scores_1(server, answers, out):
    server.model = lambda messages: f"Assistant: {answers(messages)[0]}\nCustomer: Thanks!"
    result = run("llm", llm=server.llm(), tasks="respond", limit=LIMIT, out=out)
    assert [means(result, metric)["llm"] for metric in ("bleu-2", "names-target")] == [pytest.approx(1), 1]
    assert "constant" not in means(result, "names-target")
    stored = [line for line in lines(only(out, "llm*") / "predictions.jsonl") if "items" in line]
    assert stored
    assert all("<movie>" in line["text"] and "<movie>" not in line["written"] for line in stored)


@pytest.mark.parametrize("kind", ["fixed", "retrieved"])
def test_demonstrations_are_training_turns(server, demo, kind):
    server.model = lambda messages: "Hello."
    system = fitted("llm", demo, "respond", {"llm": server.llm(), "demonstrations": kind, "shots": 2})
    training = {each.query.id: each for each in examples(demo.splits["train"], "respond")}
    asked = [*training.values()][3:5]
    shown = [each.details["demonstrations"] for each in system.predict([each.query for each in asked])]
    assert (shown[0] == shown[1]) == (kind == "fixed")
    for ids, example in zip(shown, asked, strict=True):
        assert len(ids) == 2
        assert any(all(training[id].answer.text in messages[-1][1] for id in ids) for messages in server.asked)
        assert kind == "fixed" or training[ids[-1]].query.turns[-3:] == example.query.turns[-3:]


def test_a_small_catalogue_of_ones_own_is_listed_and_the_prompt_can_be_edited(server, out, tmp_path):
    server.model = lambda messages: "1. Nothing"
    options = {"datasets": EXAMPLES / "book-club", "tasks": "recommend", "llm": server.llm(), "out": out}
    run("llm", set={"domain": "books"}, **options)
    titles = [json.loads(line)["title"] for line in (EXAMPLES / "book-club" / "items.jsonl").open(encoding="utf-8")]
    assert tagged("catalogue", server.asked[0][0][1]).split("\n") == titles
    assert "books" in server.asked[0][0][1]
    (tmp_path / "catalogue.j2").write_text("Only classics.")
    (tmp_path / "rules.j2").write_text("For extractors.")
    run("llm", set={"prompts": str(tmp_path)}, **options)
    assert "Only classics." in server.asked[-1][0][1]


def places(messages):
    return {title: number for number, title in re.findall(r"(?m)^\[(\d+)\] ([^{\n]+?)(?: \{|$)", messages[-1][1])}


@pytest.mark.parametrize("form", ["[{number}] > [99]", "{number}", "1. {title}", '{{"ranking": [{number}]}}'])
def test_a_reranker_that_knows_the_target_lifts_it_to_the_top_of_the_candidates(server, answers, out, form):
    def choose(messages):
        title = answers(messages)[1][0]
        return form.format(number=places(messages)[title], title=title) if title in places(messages) else "None fits."

    server.model = choose
    run("llm-rerank", llm=server.llm(), set={"base": "popularity", "candidates": 50}, out=out, **RECOMMEND)
    result = report(out, metrics="recall@1,50,100")
    label = next(name for name in means(result, "recall@1") if name.startswith("llm-rerank"))
    assert means(result, "recall@1")[label] == means(result, "recall@50")["popularity"] > 0
    assert means(result, "recall@100")[label] == means(result, "recall@100")["popularity"]


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_a_reranker_asks_for_the_candidates_numbers_in_a_short_reply(server, demo, backend):
    server.model = lambda messages: '{"ranking": [3, 1, 2]}'
    changes = {"llm": server.llm(backend), "base": "popularity", "shuffles": 1}
    query = examples(demo.splits["test"], "recommend")[0].query
    (ranking,) = fitted("llm-rerank", demo, "recommend", changes).predict([query])
    titles, numbers = {item.id: item.title for item in demo.catalogue}, places(server.asked[0])
    assert [numbers[titles[id]] for id in ranking.items[:3]] == ["3", "1", "2"]
    (body,) = server.bodies
    assert '"enum": [1, 2, 3]' in json.dumps(body)
    assert ("minItems" in json.dumps(body)) == (backend == "openai")
    assert (body.get("max_tokens") or body["inferenceConfig"]["maxTokens"]) < 100
    assert (ranking.usage.unconstrained, ranking.usage.unread_answers) == (0, 0)


def test_a_refusal_keeps_the_order_and_fails_a_check_by_its_coverage(server, out, tmp_path):
    def reranked():
        options = {"set": {"base": "popularity", "shuffles": 1}, "tasks": "recommend", "limit": 1, "fresh": True}
        return run("llm-rerank", llm=server.llm(), out=out, **options)

    def coverage(result):
        return [*means(result, "answer-coverage").values()]

    server.model = lambda messages: "[1]" if "Write only" in messages[-1][1] else "Let me see."
    assert coverage(reranked()) == [1]
    assert check(tmp_path / "b.json", out, update=True, metrics="recall@50", protocol="standard").passed
    server.model, server.asked = lambda messages: "Sorry, I cannot rank these 20 items.", []
    assert coverage(reranked()) == [0]
    ours, base = (lines(only(out, f"{name}*") / "predictions.jsonl") for name in ("llm-rerank", "popularity"))
    base_items = {line["id"]: line["items"] for line in base}
    assert all(line["items"] == base_items[line["id"]] and line["usage"]["bad_replies"] == 2 for line in ours)
    assert len(server.asked) == 2 * len(ours)
    (failure,) = check(tmp_path / "b.json", out).failures
    assert "answer-coverage: 1.0000 to 0.0000" in failure


def test_a_local_model_is_held_to_a_list_of_the_candidates(demo):
    query = examples(demo.splits["test"], "recommend")[0].query
    changes = {"base": "popularity", "method": "list", "shuffles": 1}
    (ranking,) = fitted("llm-rerank", demo, "recommend", changes).predict([query])
    (reply,) = ranking.details["replies"]
    assert (len(json.loads(reply["text"])["ranking"]), reply["readable"]) == (3, True)


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_half_an_emoji_in_a_reply_fails_no_run(server, out, backend):
    server.model = lambda messages: "1. Heat \ud83d"
    result = run("llm", llm=server.llm(backend), tasks="recommend,respond", limit=1, out=out)
    assert result.failures == []
    assert "Heat \ufffd" in lines(next(out.glob("*/respond/llm*/predictions.jsonl")))[0]["text"]


def test_half_an_emoji_in_the_json_of_a_reply_can_go_into_the_next_prompt(server, out):
    server.model = lambda messages: r'<response>["Heat \ud83d"]</response>'
    assert run("nl2api-2s", llm=server.llm(), preset="smoke", limit=1, out=out).failures == []
    assert "\ufffd" in server.asked[-1][-1][1]


def test_shuffling_gives_a_model_that_keeps_the_order_no_favourite(server, demo):
    server.model = lambda messages: "[1] > [2] > [3]"
    changes = {"llm": server.llm(), "base": "popularity", "shuffles": 1}
    queries = [each.query for each in examples(demo.splits["test"], "recommend")][:30]
    assert len({each.items[0] for each in fitted("llm-rerank", demo, "recommend", changes).predict(queries)}) == 3


def test_a_local_model_reranks_by_likelihood_and_a_service_says_that_it_cannot(server, demo):
    query = examples(demo.splits["test"], "recommend")[0].query
    (ranking,) = fitted("llm-rerank", demo, "recommend", {"base": "popularity"}).predict([query])
    (before,) = fitted("popularity", demo, "recommend").predict([query])
    chances = dict(zip(before.items, ranking.details["replies"][0]["probabilities"], strict=False))
    assert list(ranking.items) == [*sorted(chances, key=chances.get, reverse=True), *before.items[3:]]
    with pytest.raises(InputError, match="method=list"):
        fitted("llm-rerank", demo, "recommend", {"llm": server.llm(), "base": "recent", "method": "likelihood"})


def test_a_dry_run_of_a_reranker_trains_nothing(server, out, empty_cache):
    said = "\n".join(dry_run_lines(configure(None, systems="llm-rerank,llm", llm=server.llm(), out=out, **RECOMMEND)))
    assert "hybrid to train" in said
    assert len(re.findall(r"at most \d+ calls", said)) == 3
    assert (server.asked, list(empty_cache.glob("*/hybrid"))) == ([], [])


def test_fusion_learns_which_list_to_trust():
    rng = random.Random(0)
    items = [f"i{number}" for number in range(60)]

    def case():
        good, noise = rng.sample(items, 30), rng.sample(items, 30)
        (target,) = rng.choices(good, [1 / rank for rank in range(1, 31)])
        return weights.candidates([noise, good], ()), [target]

    found = weights.fitted_weights([case() for _ in range(1500)], 2)
    assert found[:2] == pytest.approx([0, 1], abs=0.12)  # a chance of 1 / rank is a weight of 1 on its logarithm


def test_fusion_of_a_system_and_someones_files(demo, out, tmp_path):
    options = {"tasks": "recommend", "set": {"members": "popularity + run:Theirs"}, "out": out}
    for split in ("test", "valid"):
        assert split == "test" or "whole valid split" in run("fusion", **options).failures[0]
        records = [{"id": each.query.id, "items": each.targets} for each in examples(demo.splits[split], "recommend")]
        file = write_lines(tmp_path / "p.jsonl", records)
        score(file, dataset="demo-movies", task="recommend", name="theirs", split=split, depth=100, out=out)
    fused = {label: mean for label, mean in means(run("fusion", **options), "recall@10").items() if "fusion" in label}
    assert list(fused.values()) == [1]


def test_a_member_is_not_trained_again(out, empty_cache):
    options = {"preset": "smoke", "out": out, **RECOMMEND}
    run("hybrid", set={"encoder": "none"}, **options)
    assert run("fusion", set={"members": "hybrid [encoder=none] + recent"}, **options).failures == []
    assert len([path for path in empty_cache.glob("*/hybrid/*") if path.is_dir()]) == 1


@pytest.mark.parametrize(
    ("members", "message"),
    [("hybrid", "two members"), ("hybird+recent", "mean 'hybrid'"), ("constant+recent", "not rec")],
)
def test_bad_members_are_refused_before_anything_runs(out, members, message):
    with pytest.raises(InputError, match=message):
        run("fusion", set={"members": members}, out=out)


def test_a_plug_in_may_give_titles(demo, out, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from crsbench.systems import Ranking, System\n"
        "class Mine(System):\n"
        "    tasks = ('recommend',)\n"
        "    def fit(self, data, context):\n"
        "        self.title = data.catalogue[3].title.removeprefix('The ').upper()\n"
        "    def predict(self, queries):\n"
        "        return [Ranking(titles=['Not Stocked', self.title]) for _ in queries]\n"
    )
    run(f"{tmp_path}/mine.py:Mine", out=out, limit=2)
    assert lines(only(out, "Mine*") / "predictions.jsonl")[0]["items"] == ["(miss 1) Not Stocked", demo.catalogue[3].id]


@pytest.mark.parametrize(
    ("model", "exact", "nearest", "unknown"),
    [
        ("gpt-4", [0.075, 0.143, 0.171, 0.222], [0.091, 0.158, 0.194, 0.261], 0.42),
        ("baize", [0.024, 0.099, 0.123, 0.147], [0.024, 0.103, 0.130, 0.166], 0.42),
    ],
)
def test_published_replies_land_between_exact_and_nearest_titles(real, check_file, out, model, exact, nearest, unknown):
    real("inspired")
    score(check_file(f"inspired-{model}-replies.jsonl"), dataset="inspired", task="recommend", name=model, out=out)
    result = report(out, metrics="recall@1,5,10,20,unknown-share")
    for k, low, high in zip((1, 5, 10, 20), exact, nearest, strict=True):
        assert low - 0.012 <= means(result, f"recall@{k}")[model] <= high + 0.012
    assert means(result, "unknown-share")[model] == pytest.approx(unknown, abs=0.03)
    assert "may have seen its test set" in str(result)
