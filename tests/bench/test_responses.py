"""A reference that is written in any ordinary form scores 1, and with one thing changed it does not."""

import csv
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer

from crsbench.bench import check, export_sheet, run, score
from crsbench.bench.config.arguments import JudgeArguments
from crsbench.bench.judge.stored import StoredRuns
from crsbench.bench.store.catalogue import catalogue_lines
from crsbench.bench.tasks.base import StoredRun, Storing
from crsbench.bench.tasks.converse.transcript import Wording
from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import InputError, examples
from crsbench.datasets.titles.finder import ItemFinder
from crsbench.systems import Response
from support import FIXTURES, means, only, stored_run, values_of, write_lines

RESPOND = TASKS["respond"]
REFERENCES = [
    "I don't think you'll regret the blue kettle.",
    "It's quiet and it doesn't leak at all.",
    "We've got one that isn't very heavy.",
    "That's the one I'd buy for a small kitchen.",
]
FRAMES = [
    "{}<|im_end|>",
    "<s> {}</s><pad><pad>",
    "__start__ {} __end__ __pad__",
    "[CLS] {} [SEP] [PAD]",
    "<|im_start|>assistant\n{}<|im_end|>",
    "<|start_header_id|>assistant<|end_header_id|>\n\n{}<|eot_id|>",
    "<start_of_turn>model\n{}<end_of_turn><eos>",
    "{}<\uff5cend\u2581of\u2581sentence\uff5c>",
    "System: {}<|endoftext|>",
    "assistant : {}",
    "**Assistant:** {}",
    "**Kettle Bot**: {}",
    "### Response:\n{}",
    "[Recommender] {}",
    "Assistant - {}",
    "Assistant (v2): {}",
    "<sos_r> {} <eos_r>",
    "_GO_ {} _EOS_ _PAD_",
    "\x1b[32m{}\x1b[0m",
    "<think>Which one?</think>\n\nAssistant: {}",
]
SPELLINGS = {
    "plain": str,
    "curly": lambda text: text.replace("'", "\u2019").replace(' "', " “").replace('"', "”"),
    "treebank": lambda text: " ".join(NLTKWordTokenizer().tokenize(text)),
    "split at apostrophes": lambda text: text.replace("'", " ' "),
    "entities": lambda text: text.replace("'", "&#39;").replace('"', "&quot;"),
    "upper case": str.upper,
}
WORDS = ["I'm", "it's", "we've", "you'll", "they're", "I'd", "can't", "a", '"quiet"', "kettle,", "<movie>", "12"]
sentences = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
corpora = st.lists(sentences, min_size=3, max_size=5).map(
    lambda parts: [f"So {part} isn't model {number}." for number, part in enumerate(parts)]
)
quick = settings(derandomize=True, max_examples=150, deadline=None)


def scored(responses, references, protocol="standard"):
    stored = stored_run([{"reference": text} for text in references], [{"text": text} for text in responses])
    return RESPOND.scored(stored, protocol)


def bleu(responses, references, protocol="standard"):
    return values_of(scored(responses, references, protocol), "bleu-2")[0]


@quick
@given(corpora, st.sampled_from(FRAMES), st.sampled_from(sorted(SPELLINGS)))
def test_a_reference_in_any_ordinary_form_scores_1_on_either_side(references, frame, spelling):
    written = [frame.format(SPELLINGS[spelling](text)) for text in references]
    assert bleu(written, references) == bleu(references, written) == 1


@quick
@given(
    corpora,
    st.sampled_from(FRAMES),
    st.sampled_from(sorted(SPELLINGS)),
    st.sampled_from(
        [("isn't", "is"), ("model 0", "model 10"), ("So", "So <unk>"), ("So", "Note: So"), ("So", "<3 So")]
    ),
)
def test_with_one_thing_changed_it_does_not(references, frame, spelling, change):
    changed = [references[0].replace(*change), *references[1:]]
    assert bleu([frame.format(SPELLINGS[spelling](text)) for text in changed], references) < 1


@pytest.mark.parametrize(
    "responses",
    [
        ["System: one", "two", "three", "four"],
        ["Plot: one", "Cast: two", "Note: three"],
        ["Oval Ferry: The Last Tide is good."] * 5,
        ["https://a.example/1", "https://a.example/2", "https://a.example/3"],
        ["At 10:30", "At 10:45", "At 10:50"],
        ["Press [Start] or [s], <b>now</b> <3 __unk__"],
        ["You should _go_ and see it."],
    ],
)
def test_what_only_looks_like_a_label_or_a_token_stays(responses):
    assert [case.response for case in scored(responses, responses).cases] == responses


def test_a_label_needs_only_nearly_every_response_that_is_not_empty():
    responses = [*(f"Bot: {number} kettles" for number in range(9)), "9 kettles", "", ""]
    assert [case.response for case in scored(responses, responses).cases][:10] == [f"{n} kettles" for n in range(10)]


def test_paper_takes_out_only_a_responses_reasoning():
    written = "<think>a</think>System: It\u2019s not, is n't it?</s>"
    result = scored([written], [written], "paper")
    assert result.cases[0].prepared == ("System: System: It\u2019s not, is n't it?</s>", f"System: {written}")
    assert "The standard protocol takes them out." in result.remarks[-1]


@pytest.fixture
def shop(tmp_path):
    def dialogue(number, text):
        turns = [{"speaker": "user", "text": f"Question {number}."}, {"speaker": "assistant", "text": text}]
        return {"id": f"d{number}", "turns": turns}

    (tmp_path / "shop").mkdir()
    write_lines(tmp_path / "shop" / "test.jsonl", [dialogue(*pair) for pair in enumerate(REFERENCES)])
    return tmp_path / "shop"


@pytest.fixture
def scoring(shop, out, tmp_path):
    def scoring(records, name="mine.jsonl"):
        if name.endswith(".csv"):
            with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([records[0], *(record.values() for record in records)])
        else:
            write_lines(tmp_path / name, records)
        return score(tmp_path / name, dataset=shop, task="respond", name="mine", out=out)

    return scoring


def with_ids(texts):
    return [{"id": f"d{number}:1", "text": text} for number, text in enumerate(texts)]


def log(responses, labels):
    return [{"pred": f"System: {a}", "label": f"System: {b}"} for a, b in zip(responses, labels, strict=True)]


@pytest.mark.parametrize(
    ("write", "note"),
    [
        ("{}<|im_end|>".format, "Special tokens (<|im_end|>) were taken out of 4 of 4 responses."),
        ("System: {}".format, "A speaker's label (System:) was taken out of 4 of 4 responses."),
        (SPELLINGS["curly"], "In 4 of 4 responses, quotation marks were made straight"),
        (SPELLINGS["treebank"], "a space was taken out before an ending such as n't"),
    ],
)
def test_a_file_scores_1_with_a_note_on_what_was_taken_out(scoring, write, note):
    result = scoring(with_ids(map(write, REFERENCES)))
    assert means(result, "bleu-2")["mine"] == 1
    assert note in str(result)


def test_reasoning_is_taken_out_of_a_reference_too():
    text = "<think>so let me look at the stock</think>We have three washers in stock."
    assert bleu([text], [text]) == bleu(["We have three washers in stock."], [text]) == 1
    assert "Reasoning was taken out of 1 of 1 references before scoring." in scored([text], [text]).remarks


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_unicrss_log_scores_1_under_both_protocols(scoring, out, name):
    assert "in the order of the examples" in str(scoring(log(REFERENCES, REFERENCES), name))
    lines = (only(out, "mine*") / "predictions.jsonl").read_text(encoding="utf-8").splitlines()
    stored = [json.loads(line)["text"] for line in lines]
    assert bleu(stored, REFERENCES) == bleu(stored, REFERENCES, "paper") == 1


def test_a_logs_labels_may_be_cut_short_or_masked_and_are_not_scored(scoring):
    labels = ["I don't think you'll regret <movie>.", "It's quiet and", *map(SPELLINGS["treebank"], REFERENCES[2:])]
    result = scoring(log(REFERENCES, labels))
    assert means(result, "bleu-2")["mine"] == 1
    assert "2 of its labels differ a little" in str(result)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([REFERENCES[place] for place in (0, 2, 1, 3)], "not in the order of the examples. Record 2 .* d1:1"),
        ([*REFERENCES[:3], "Have a nice day!"], "Record 4 has the label 'Have a nice day!'"),
        ([*REFERENCES[:3], ""], "Record 4"),
        (REFERENCES[:3], "has no ids and 3 records, and there are 4 examples"),
    ],
)
def test_a_log_of_other_examples_or_in_another_order_is_refused(scoring, out, labels, message):
    with pytest.raises(InputError, match=message):
        scoring(log(labels, labels))
    assert not list(out.rglob("run.json"))


def test_a_log_is_refused_where_two_nearly_equal_references_are_swapped(demo, out, tmp_path):
    labels = [example.answer.masked for example in examples(demo.splits["test"], "respond")]
    first, *others = (place for place, label in enumerate(labels) if label.startswith("Have you seen"))
    second = next(place for place in others if labels[place] != labels[first])
    labels[first], labels[second] = labels[second], labels[first]
    file = write_lines(tmp_path / "log.jsonl", log(labels, labels))
    with pytest.raises(InputError, match=f"Record {first + 1} "):
        score(file, dataset="demo-movies", task="respond", name="mine", out=out)


def test_raters_and_judges_get_the_cleaned_text(scoring, out, tmp_path):
    scoring(with_ids(f"Kettle Bot: {SPELLINGS['curly'](text)}</s>" for text in REFERENCES))
    export_sheet(tmp_path / "sheet.csv", tmp_path / "key.json", folder=out)
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert {row["response"] for row in csv.DictReader(file)} == {*REFERENCES}
    passages = StoredRuns(JudgeArguments(folder=out))._read(only(out, "mine*"))
    assert [passage.added[0].text for passage in passages.values()] == REFERENCES


def test_a_report_shows_the_cleaned_text_with_its_titles():
    line = {"text": "System: Try <movie>.</s>", "written": "System: Try Oval Ferry.</s>"}
    (case,) = scored([line["text"]], ["Hello."]).cases
    assert RESPOND.describe(case, line, 1).prediction == ["Try Oval Ferry."]


def test_a_systems_responses_are_cleaned_as_a_files_are(shop, out, tmp_path):
    source = f"""
from crsbench.systems import Response, System

class Chatty(System):
    tasks = ("respond",)

    def fit(self, data, context):
        pass

    def predict(self, queries):
        return [Response("Assistant: " + {REFERENCES}[int(query.dialogue[1])] + "<eos>") for query in queries]
"""
    (tmp_path / "chatty.py").write_text(source, encoding="utf-8")
    result = run(f"{tmp_path / 'chatty.py'}:Chatty", datasets=str(shop), out=out, quiet=True)
    assert means(result, "bleu-2")["Chatty"] == 1


def test_a_talk_gets_the_cleaned_reply(demo):
    film = demo.catalogue[0]
    turn = Wording(demo.training).offer([film], "<think>Hm.</think>Assistant: You 'll like __MOVIE__.<|im_end|>")
    assert turn.text == f"You'll like {film.title}."


def test_a_stored_talk_is_cleaned_for_its_judge():
    talks = [{"said": [["recommender", f"Reel Bot: Try {name}.</s>"], ["seeker", "No: seen."]]} for name in "ABC"]
    said = TASKS["converse"].predicted_turns(StoredRun([], talks, []))
    assert said == [[["recommender", f"Try {name}."], ["seeker", "No: seen."]] for name in "ABC"]


EARLIER = FIXTURES / "format-2-responses"
WORSE = ["No idea.", *REFERENCES[1:]]


def test_an_earlier_baseline_passes_where_the_correction_moves_nothing(scoring, out):
    scoring(with_ids(REFERENCES))
    verdict = check(EARLIER / "clean.json", out)
    assert (verdict.passed, len(verdict.rows), "earlier release" in str(verdict)) == (True, 14, False)
    scoring(with_ids(WORSE))
    assert "bleu-2: 1.0000 to 0.7" in check(EARLIER / "clean.json", out).failures[0]


@pytest.mark.parametrize("responses", [REFERENCES, WORSE])
def test_an_earlier_baseline_fails_and_says_why_where_the_correction_moves_a_score(scoring, out, tmp_path, responses):
    """Today's BLEU-2 of the worse responses is above the baseline's, which counted the tokens as words."""
    scoring(with_ids(f"{text}<|im_end|>" for text in responses))
    baseline = shutil.copy(EARLIER / "tokens.json", tmp_path)
    failure = check(baseline, out).failures[0]
    assert all(part in failure for part in ("bleu-2", "have since been corrected", "<|im_end|>", "--update"))
    assert check(baseline, out, update=True).passed
    assert check(baseline, out).passed


def test_a_check_says_when_it_cannot_tell_whether_an_earlier_baseline_is_moved(scoring, out):
    scoring(with_ids(REFERENCES))
    assert "the run's answers have changed since" in str(check(EARLIER / "tokens.json", out))


@pytest.mark.parametrize(("name", "least"), [("demo-movies", 1), ("inspired", 0.998), ("redial", 0.9999)])
def test_a_datasets_references_score_1_and_nearly_that_with_their_titles_written_out(request, name, least):
    data = request.getfixturevalue("demo") if name == "demo-movies" else request.getfixturevalue("real")(name)
    dialogues = data.splits["test"][:150]
    labels = [question.label for question in RESPOND.questions(dialogues, data)]
    turns = [example.answer for example in examples(dialogues, "respond")]
    storing, catalogue = Storing(ItemFinder(data.training)), catalogue_lines(data)
    masked = StoredRun(labels, [RESPOND.to_line(Response(turn.masked), storing) for turn in turns], catalogue)
    assert values_of(RESPOND.scored(masked, "standard"), "bleu-2", "bleu-3") == [1, 1]
    written = RESPOND.scored(StoredRun(labels, [{"text": turn.text} for turn in turns], catalogue), "standard")
    assert values_of(written, "bleu-2")[0] >= least
    assert all(case.response.count("<movie>") <= case.reference.count("<movie>") for case in written.cases)
