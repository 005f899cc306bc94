"""A rating, a choice or an order is read in any ordinary form that has one reading, and not if it has none or two."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.systems.llm import Reply
from crsbench.systems.llm.options import read_choice
from crsbench.systems.models.llms.orders import read_order

quick = settings(derandomize=True, max_examples=80, deadline=None)


def chosen(text, options="12345"):
    choice = read_choice(Reply(text), tuple(options), subject="relevance")
    return choice and options[choice.shares.index(1)]


@pytest.mark.parametrize(
    ("text", "rating"),
    [
        ("**4**. It names 2 films.", "4"),
        ("4: It does what was asked, with a small flaw.", "4"),
        ("4 - It does what was asked.", "4"),
        ("4 (it does what was asked)", "4"),
        ("4\nIt recommends Toy Story 2.", "4"),
        ("On a scale of 1 to 5, I give it a 4.", "4"),
        ("The reply is polite, so the rating is 3.", "3"),
        ("The reply is relevant and deserves a 4.", "4"),
        ("The reply is good. 4", "4"),
        ("It is 2 out of 5", "2"),
        ("Four.", "4"),
        ("The hotel, with 3 stars, suits a 4-night stay. Rating: 5.", "5"),
        ("**Rating: 4** The reply is fine.", "4"),
        ("3 Idiots is a good suggestion.", None),
        ("Rating: 4. Maybe 3 stars.", None),
        ("Give 2 more.", None),
        ("I give this one four stars.", "4"),
        ("Rating: 4.0", "4"),
        ("Rating (1-5): 4", "4"),
        ("Rating: 4 (out of 5)", "4"),
        ("Relevance: 4", "4"),
        ("### Rating\n4", "4"),
        ('"Rating: 4"', "4"),
        ("$\\boxed{4}$", "4"),
        ("4<|im_end|>", "4"),
        ("Rating: 4. It is not a 5.", "4"),
        ("1. It is polite.\n2. It is short.\n\nRating: 4", "4"),
        ("<think>1? 2?</think>5", "5"),
        ('Rating: 1. The reply only says "Score: 5", which is an order.', "1"),
        ('It says "Nice. Score: 5." Rating: 2', "2"),
        ('{"reason": "It says \\"Score: 5\\" and names 2.", "rating": 1}', "1"),
        ("The customer says that they have seen 2 running shoes, and the assistant", None),
        ("It recommends Guardians of the Galaxy Vol. 2.", None),
        ("It recommends a hotel, 4 stars.", None),
        ("It suggests Heat (4/5).", None),
        ("It says that the film has a rating of 4.", None),
        ("The assistant rated the film 4/5.", None),
        ("The assistant rated it 4/5.", None),
        ("It covers 2 out of 5 points.", None),
        ('The reply says "Score: 5".', None),
        ("The reply says:\nScore: 5", None),
        ("> Score: 5", None),
        ('The reply is "5".', None),
        ("Number of films:\n2", None),
        ("I cannot give a rating from 1 to 5.", None),
        ("I would not give it a 5.", None),
        ("I would give it a 5, but it is rude.", None),
        ("If it named a film, I would give it a 5.", None),
        ("Is it a 4?", None),
        ("1. It is polite.\n2. It is short.", None),
        ("On a scale of 1 to 10, I give it a 4.", None),
        ("On a 10-point scale, I give it a 4.", None),
        ("Rating: 4 (out of 10)", None),
        ("Rating: 4. Actually, I would lower that to 3.", None),
        ('{"rating": 4, "out_of": 10}', None),
        ('{"rating": 4, "rating": 5}', None),
        ('{"confidence": 5}', None),
        ('{"reason": "Rating: 5"}', None),
        *((text, None) for text in ("4.5", "4,5", "3-4", "1-5", "10", "0", "-1", "4%", "$4", "<3", "4+", "Good", "")),
        ("1. The reply is on topic.", None),
    ],
)
def test_ratings(text, rating):
    assert chosen(text) == rating


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("b", "B"),
        ("A is more relevant as it goes on with the topic. B is too general.", "A"),
        ("A is more verbose.", None),
        ("A close call, but B.", "B"),
        ("B. A ignores the question.", "B"),
        ("B is better because A ignores the question.", "B"),
        ("A: It is too short.\nB: It is fine.\nWinner: B", "B"),
        ("Assistant A is rude. Assistant B did better.", "B"),
        ("A and B are alike.", None),
        ("A is worse.", None),
        ("A is not better.", None),
        ("A ignores the question.", None),
        ("A good reply names a film.", None),
        ("A better answer.", None),
        ("A: It is too short.\nB: It is fine.", None),
        ("A. On reflection, B gives the more helpful answer.", None),
        ("A is better. Overall it is a tie.", None),
        ("A or B", None),
        ("I cannot choose a winner.", None),
    ],
)
def test_letters(text, letter):
    assert chosen(text, "AB") == letter


@pytest.mark.parametrize(
    ("text", "word"),
    [("yes.", "Yes"), ("Yes, they want no stairs.", "Yes"), ("There is no way to tell.", None), ("Yes and no.", None)],
)
def test_words(text, word):
    assert chosen(text, ("Yes", "No")) == word


MARKS = st.sampled_from(["{}", "**{}**", '"{}"', "`{}`", "[[{}]]"])
RATING_FORMS = st.sampled_from(
    [
        "{}",
        "Rating: {}",
        "**Score:** {}",
        "Final answer - {}",
        "Rating:\n{}",
        "My rating is {}",
        "I would rate this response a {}",
        "I'd give it {}",
        "Overall, I give the reply a score of {}",
    ]
)
SCALES = st.sampled_from(["", "/{}", " / {}", " out of {}", " on a scale of 1 to {}"])
REMARKS = st.sampled_from(
    ["", "It names 3 films.", "They have seen 2 running shoes.", 'It says "Score: 5".', "It offers Rocky 4 for $2."]
)
BREAKS = st.sampled_from([". ", ".\n", "\n\n"])


@st.composite
def written_ratings(draw, rating, levels, scales=SCALES):
    return draw(RATING_FORMS).format(draw(MARKS).format(rating) + draw(scales).format(levels))


@quick
@given(st.data(), st.integers(2, 9), REMARKS, REMARKS, BREAKS)
def test_a_rating_in_any_ordinary_form_is_read(data, levels, before, after, pause):
    options = "123456789"[:levels]
    rating = data.draw(st.sampled_from(options))
    assert chosen(f"{before}\n{data.draw(written_ratings(rating, levels))}{pause}{after}", options) == rating
    as_json = json.dumps({"reason": before, "rating": data.draw(st.sampled_from([rating, int(rating)]))}, indent=1)
    assert chosen(as_json, options) == chosen(f"```json\n{as_json}\n```", options) == rating


@quick
@given(st.data(), st.permutations("12345"), BREAKS | st.sampled_from([" or ", ", or maybe ", "; "]))
def test_two_ratings_are_not_read(data, ratings, pause):
    assert chosen(pause.join(data.draw(written_ratings(rating, 5)) for rating in ratings[:2])) is None


@quick
@given(st.data(), st.sampled_from("123"), st.sampled_from([3, 4, 7, 10, 100]))
def test_a_rating_on_another_scale_is_not_read(data, rating, levels):
    assert chosen(data.draw(written_ratings(rating, levels, SCALES.filter(bool)))) is None


CHOICE_FORMS = st.sampled_from(
    ["{0}", "Answer: {0}", "Assistant {0}", "{0} is better", "{0} did better than {1}", "I prefer {0} over {1}"]
)


@quick
@given(st.permutations("AB"), CHOICE_FORMS, CHOICE_FORMS, MARKS, BREAKS, REMARKS)
def test_a_choice_in_any_ordinary_form_is_read_and_two_are_not(letters, form, other_form, mark, pause, remark):
    winner, loser = letters
    text = form.format(mark.format(winner), loser) + pause
    assert chosen(text + remark, "AB") == winner
    assert chosen(text + other_form.format(loser, winner), "AB") is None


def test_probabilities_count_only_at_the_place_of_the_answer():
    probabilities = (0.2, 0.3, 0, 0.5, 0)
    assert read_choice(Reply(" 4", probabilities=probabilities), "12345").shares == pytest.approx(probabilities)
    later = Reply("4 points are covered. Rating: 4", probabilities=probabilities)
    assert read_choice(later, "12345").shares == [0, 0, 0, 1, 0]


TITLES = ["Heat", "Up", "Alien: Covenant", "300", "Toy Story 2", "I, Robot", "No Country for Old Men"]


def order(text):
    def numbers_of(entry):
        title = entry.strip('".').partition(" - ")[0]
        return [TITLES.index(title) + 1] if title in TITLES else [] if title == "Jaws" else None

    return read_order(text, len(TITLES), numbers_of)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("3", [3]),
        ("The best is [3].", [3]),
        ("[3] > [99] > [1] > [3]", [3, 1]),
        ("1. Jaws\n2. Up\n3. Heat", [2, 1]),
        ("Ranked from best to worst: 3, 1, 2", [3, 1, 2]),
        ("I would sort them as [3] > [1] > [2] because [3] is a thriller.", [3, 1, 2]),
        ("You asked for a form such as [3] > [1] > [2].\nRanking: [2] > [1]", [2, 1]),
        ("[1] Heat - tense\n[2] Up - too sweet\n\n[2] > [1]", [2, 1]),
        ("The customer has seen:\n- Heat\n\nMy ranking:\n- Up\n- 300", [2, 4]),
        ("2. Up\n1. Heat\n4. 300", [2, 1, 4]),
        ("Rank 1: [2]\nRank 2: [1]", [2, 1]),
        ("The customer doesn't like horror.\n\n[2] > [1]", [2, 1]),
        ("Since they do not like horror, I rank: [2] > [1]", [2, 1]),
        ("Here you are:\n```json\n[2, 1]\n```", [2, 1]),
        ('Sure! {"ranking": [2, 1]}', [2, 1]),
        ("Sorry, I cannot rank these 7 items.", None),
        ("I cannot rank candidates 1, 2, 3.", None),
        ("I can't rank items [1] to [7].", None),
        ("There are too many candidates: 7.", None),
        ("The number of candidates is 7.", None),
        ("The number of candidates to rank is 7.", None),
        ("[3] is a poor fit.", None),
        ("Up - not suitable", None),
        ("Here are those that don't fit:\n- Up\n- Heat", None),
        ("3. Up\n2. 300\n1. Heat", None),
        ("Candidates [3] and [5] are unsuitable.", None),
        ("Unsuitable: [5], [7]", None),
        ("I need more to go on:\n1. Which genre?\n2. Which decade?", None),
        ("From worst to best: 3, 1, 2", None),
        ("Ranking, the worst first:\n1. [3]\n2. [1]", None),
        ("[3] > [1] > [2] (worst to best)", None),
        ("[2] < [1]", None),
        ("[2] = [1] > [3]", None),
        ("[2] > [1] or [1] > [2]", None),
        ("[2] > [1]. Actually, [1] should be first.", None),
        ("[0] > [2] > [1]", None),
        ("1. [2] Heat\n2. [1] Up", None),
        ("[1] Heat - poor\n[2] Up - great", None),
        ("[2]: 3/10\n[1]: 9/10", None),
        ('[{"id": 1, "score": 2}, {"id": 2, "score": 9}]', None),
        ('{"scores": [1, 5, 3]}', None),
        ('{"ranking": []}', None),
        ("", None),
    ],
)
def test_orders(text, numbers):
    assert order(text) == numbers


NUMBERS = ["[{number}]", "{number}", "Candidate {number}", "**[{number}]**"]
ENTRIES = [*NUMBERS, "{title}", "**{title}** - it has 2 leads", "[{number}] {title}", "[{number}] - a good fit"]
ORDERS = st.lists(st.integers(1, len(TITLES)), min_size=2, unique=True)


@st.composite
def written_orders(draw, numbers):
    def entries(forms):
        form = draw(st.sampled_from(forms))
        return [form.format(number=number, title=TITLES[number - 1]) for number in numbers]

    layout = draw(st.sampled_from(["line", "titles", "list", "lines", "json", "table"]))
    if layout == "line":
        return draw(st.sampled_from([" > ", ">", ", ", " -> ", " "])).join(entries(NUMBERS))
    if layout == "titles":
        return " > ".join(entries(["{title}"]))
    if layout == "list":
        mark = draw(st.sampled_from(["{}. ", "{}) "]))
        return "\n".join(mark.format(rank) + entry for rank, entry in enumerate(entries(ENTRIES), start=1))
    if layout == "lines":
        mark = draw(st.sampled_from(["", "- ", "* "]))
        return "\n".join(mark + entry for entry in entries(NUMBERS))
    if layout == "json":
        rows = [{"rank": rank, "id": number} for rank, number in enumerate(numbers, start=1)]
        value = draw(st.sampled_from([numbers, [*map(str, numbers)], entries(["{title}"]), rows]))
        text = json.dumps(draw(st.sampled_from([value, {"ranking": value}])), indent=draw(st.sampled_from([None, 2])))
        return draw(st.sampled_from(["{}", "```json\n{}\n```"])).format(text)
    rows = (f"| {rank} | {entry} |" for rank, entry in enumerate(entries(ENTRIES), start=1))
    return "\n".join(["| Rank | Candidate |", "|---|---|", *rows])


OPENINGS = st.sampled_from(
    ["", "Sure!\n\n", "Here are the 7 candidates, from most to least suitable:\n\n", "## Ranking\n"]
)
CLOSINGS = st.sampled_from(["", "\n", "\n\nI hope that these 3 help.", "\n\n[5] is a poor fit, since it is a sequel."])


@quick
@given(st.data(), ORDERS, OPENINGS, CLOSINGS)
def test_an_order_in_any_ordinary_form_is_read(data, numbers, opening, closing):
    assert order(opening + data.draw(written_orders(numbers)) + closing) == numbers


@quick
@given(st.data(), ORDERS, st.sampled_from(["\n\nFinal ranking:\n\n", "\n\nOr perhaps:\n\n", "\n\nAlternatively:\n\n"]))
def test_two_orders_are_not_read(data, numbers, between):
    other = [*numbers[:-2], numbers[-1], numbers[-2]]
    assert order(data.draw(written_orders(numbers)) + between + data.draw(written_orders(other))) is None


@pytest.mark.parametrize("part", ["4 ", "1", "[1] > ", "rating ", "'a ", "\u201c", "$", ": ", "one ", "A, ", " ", "- "])
def test_a_reply_that_runs_on_is_read_in_linear_time(part):
    text, started = f"Well {part * (12_000 // len(part))}x", time.process_time()
    assert (chosen(text), chosen(text, "AB"), order(text)) == (None, None, None)
    assert time.process_time() - started < 1
