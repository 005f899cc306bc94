"""A log's messages are read in the order of their times, however the file is sorted and the times are written."""

import csv
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from crsbench.datasets import InputError, load
from support import write_lines

START = datetime(2026, 11, 30, 23, 57, tzinfo=UTC)
SAID = ["running shoes", "Here you go", "actually boots", "Try these", "thanks"]
SPEAKERS = ["customer", "bot", "customer", "bot", "customer"]
FORMS = {
    "iso": lambda time, _: time.isoformat(),
    "zones": lambda time, place: time.astimezone(timezone(timedelta(hours=-place))).isoformat(),
    "z": lambda time, _: f"{time:%Y-%m-%d %H:%M:%S}.000Z",
    "seconds": lambda time, _: int(time.timestamp()),
    "milliseconds": lambda time, _: int(time.timestamp() * 1000),
    "spreadsheet": lambda time, _: f"{time.timestamp() / 86400 + 25569:.6f}".replace(".", ","),
    "german": lambda time, _: f"{time:%d.%m.%Y %H:%M}",
    "american": lambda time, _: f"{time:%m/%d/%y %I:%M %p}",
    "words": lambda time, _: f"{time:%a, %d %b %Y %H:%M:%S} GMT",
    "javascript": lambda time, _: f"{time:%a %b %d %Y %H:%M:%S} GMT+0100 (Central European Standard Time)",
    "java": lambda time, _: f"{time.isoformat()}[Europe/London]",
    "seconds and milliseconds": lambda time, place: int(time.timestamp()) * 1000 ** (place % 2),
    "slashes": lambda time, _: f"{time:%Y/%m/%d %H:%M}",
}


def table(tmp_path, header, rows):
    with (tmp_path / "dialogues.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["dialogue", "speaker", "text", *header], *(["c1", *row] for row in rows)])
    return load(tmp_path)


def said(data):
    return [turn.text for turn in data.splits["test"][0].turns]


def with_times(*times):
    return [[speaker, text, *str(time).split(";")] for speaker, text, time in zip(SPEAKERS, SAID, times, strict=False)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["timestamp", "Created At", "date_sent"])
def test_any_order_of_the_rows_gives_the_same_dialogue(tmp_path, form, name):
    rows = with_times(*(FORMS[form](START + timedelta(minutes=2 * place), place) for place in range(5)))
    for order in (rows, rows[::-1], random.Random(form).sample(rows, 5)):
        data = table(tmp_path, [name], order)
        assert said(data) == SAID and "Not used" not in str(data.notes)


def test_the_messages_of_a_record_are_ordered_too(tmp_path):
    messages = [{"role": role, "content": text, "ts": time} for role, text, time in with_times(*range(5))]
    write_lines(
        tmp_path / "dialogues.jsonl", [{"messages": [*messages[::-1], {"role": "system", "content": "Be kind"}]}]
    )
    assert said(load(tmp_path)) == SAID


def test_equal_times_follow_the_files_direction(tmp_path):
    by_minute = with_times("10:00", "10:00", "10:00", "10:01", "10:01")
    assert said(table(tmp_path, ["time"], by_minute)) == said(table(tmp_path, ["time"], by_minute[::-1])) == SAID
    one, two, three, four, five = with_times("10:00", "10:00", "10:01", "10:01", "10:02")
    assert said(table(tmp_path, ["time"], [five, three, four, one, two])) == SAID


@pytest.mark.parametrize(
    "times",
    [
        ("23:58", "23:59", "00:00", "00:01"),
        ("12:58", "12:59", "1:00", "1:01"),
        ("Dec 31 23:58", "Dec 31 23:59", "Jan 1 00:00", "Jan 1 00:01"),
        (1773482280.4, 1773482280, 1773482289.3, 1773482290),
    ],
)
def test_times_that_start_again_or_differ_in_precision_scramble_nothing(tmp_path, times):
    rows = with_times(*times)
    assert said(table(tmp_path, ["time"], rows)) == said(table(tmp_path, ["time"], rows[::-1])) == SAID[:4]


def test_a_date_and_a_time_of_day_are_read_together(tmp_path):
    rows = with_times("2026-11-30;23:59", "2026-12-01;0:01", "2026-12-01;0:02")
    assert said(table(tmp_path, ["date", "time"], rows[::-1])) == SAID[:3]


def test_a_duration_a_date_and_a_turn_move_nothing(tmp_path):
    assert said(table(tmp_path, ["time"], with_times(0.9, 0.5, 0.1))) == SAID[:3]
    data = table(tmp_path, ["date"], with_times("Monday", "Monday", "Monday"))
    assert (said(data), data.fields["test"]) == (SAID[:3], {"c1": {"date": "Monday"}})
    assert said(table(tmp_path, ["turn", "timestamp"], with_times("0;10:05", "1;10:01", "2;soon"))) == SAID[:3]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2026 10:00", "02/01/2026 10:00"], "the day or the month"),
        (["23:59", "08:00", "00:02", "16:00"], "do not show"),
        (["2026-03-14 10:00 CET", "2026-03-14 09:01 UTC", "2026-03-14 10:02 CET"], "has both"),
        (["2026-03-14T10:00", "2026-03-14T09:01Z", "2026-03-14T10:02"], "has both"),
        ([1773482280, 0, 1773482290], "has both"),
        (["10:05", "", "10:01", "10:07"], "it is empty"),
        (["just now", "2 whiles ago"], "'just now' is no time"),
    ],
)
def test_times_that_leave_the_order_open_are_refused(tmp_path, times, cause):
    with pytest.raises(InputError, match=f"dialogues.csv.*timestamp: .*{cause}"):
        table(tmp_path, ["timestamp"], with_times(*times))


@pytest.mark.parametrize("roles", ["system system user", "system user system bot user"])
def test_no_system_prompt_is_a_turn(tmp_path, roles):
    write_lines(tmp_path / "dialogues.jsonl", [{"messages": [{"role": it, "content": it} for it in roles.split()]}])
    assert said(load(tmp_path)) == [role for role in roles.split() if role != "system"]
