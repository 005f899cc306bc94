"""Imports and scores a large synthetic chat log. Each has a process of its own, so that its memory can be measured."""

import csv
import json
import random
import time

import pytest

from crsbench.bench import import_logs, score
from support import EXAMPLES, means


def score_logs(folder, count):
    """The seconds that `bench score` takes over copies of the example's chats. A fifth are predicted wrongly."""
    chats = [json.loads(line) for line in (EXAMPLES / "washer-shop" / "dialogues.jsonl").open(encoding="utf-8")]
    (shop := folder / "shop").mkdir(parents=True)
    (shop / "filters.csv").write_bytes((EXAMPLES / "washer-shop" / "filters.csv").read_bytes())
    rng = random.Random(0)
    with (shop / "dialogues.jsonl").open("w") as logs, (folder / "p.jsonl").open("w") as predictions:
        for number in range(count):
            chat = rng.choice(chats) | {"id": f"c{number}"}
            filters = chat["filters"] | ({"price": f"<={number}"} if rng.random() < 0.2 else {})
            print(json.dumps(chat), file=logs)
            print(json.dumps({"id": chat["id"], "filters": filters}), file=predictions)
    started = time.perf_counter()
    result = score(folder / "p.jsonl", dataset=shop, task="extract", name="m", out=folder / "runs")
    str(result)
    assert means(result, "em")["m"] == pytest.approx(0.8, abs=0.02)
    return time.perf_counter() - started


def write_export(path, chats):
    """Copies of the example export's chats, in the layout that the path's name says: table, chats or spans.

    The table's chats are interleaved, and each search has 2 kB of results, as in a real log.
    """
    examples = {}
    for row in csv.DictReader((EXAMPLES / "washer-export.csv").open(encoding="utf-8")):
        examples.setdefault(row["ticket"], []).append(_message(row))
        if row["tool"]:
            examples[row["ticket"]].append({"role": "tool", "content": "result " * 300, "time": row["sent"]})
    copies = [(f"c{number}", examples[f"c{number % 24 + 1:02}"]) for number in range(chats)]
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.stem == "table":
            table = csv.writer(file)
            table.writerow(["chat_id", "role", "content", "time", "tool_calls"])
            for place in range(max(map(len, examples.values()))):
                for id, message in ((id, messages[place]) for id, messages in copies if place < len(messages)):
                    calls = json.dumps(message.get("tool_calls", []))
                    table.writerow([id, message["role"], message["content"], message["time"], calls])
        for id, messages in copies if path.stem != "table" else ():
            records = [{"id": id, "messages": messages}] if path.stem == "chats" else _spans(id, messages)
            file.writelines(json.dumps(record) + "\n" for record in records)


def _message(row):
    call = {"type": "function", "function": {"name": row["tool"], "arguments": row["arguments"]}}
    role = "user" if row["author"] == "visitor" else "assistant"
    return {"role": role, "content": row["body"], "time": row["sent"]} | ({"tool_calls": [call]} if row["tool"] else {})


def _spans(id, messages):
    for place, message in enumerate(messages):
        if message["role"] == "assistant":
            sides = {"gen_ai.input.messages": messages[:place], "gen_ai.output.messages": [message]}
            attributes = {"gen_ai.conversation.id": id} | {name: json.dumps(side) for name, side in sides.items()}
            yield {"trace_id": f"{id}-{place // 4}", "start_time": message["time"], "attributes": attributes}


def import_export(path):
    """The processor's seconds for importing the file, and the number of chats that it gives."""
    started = time.process_time()
    result = import_logs(path, path.parent / "shop", tool="search", tool_schema=EXAMPLES / "washer-search.json")
    return time.process_time() - started, sum(result.chats.values())
