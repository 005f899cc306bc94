"""A reply in which no list is found is a bad reply, and `--unresolved` shows it, whichever system it came to."""

import pytest

from crsbench.bench import report, run
from services import scripted_service
from support import means

QUESTION = "What do you like?"
RECOMMEND = {"tasks": "recommend", "limit": 2}


def shown(out):
    return [(row["kind"], row["name"]) for row in report(out, unresolved=True).rows]


def test_from_the_llm_system(server, out):
    server.model = lambda messages: QUESTION
    result = run("llm", llm=server.llm(), out=out, **RECOMMEND)
    assert (means(result, "bad-replies")["llm"], shown(out)) == (1, [("no list", QUESTION)])


def test_from_a_service_that_answers_in_text(demo, out):
    replies = iter([f"1. {demo.catalogue[0].title}\n2. Gone Away"])
    with scripted_service(lambda request: {"items": next(replies, QUESTION)}) as service:
        result = run("http", set={"url": service.url}, out=out, **RECOMMEND)
    assert means(result, "bad-replies")["http"] == pytest.approx(1 - 1 / len(service.requests))
    assert shown(out) == [("no list", QUESTION), ("unknown", "Gone Away")]


def test_from_a_plug_in_that_uses_the_resolver(out, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from crsbench.datasets import TitleResolver\n"
        "from crsbench.systems import Ranking, System\n"
        "class Mine(System):\n"
        "    tasks = ('recommend',)\n"
        "    def fit(self, data, context):\n"
        "        self.resolver = TitleResolver(data)\n"
        "    def predict(self, queries):\n"
        f"        return [Ranking(titles=self.resolver.titles_in({QUESTION!r})[:10]) for _ in queries]\n"
    )
    result = run(f"{tmp_path}/mine.py:Mine", out=out, **RECOMMEND)
    assert (means(result, "bad-replies")["Mine"], means(result, "recall@10")["Mine"]) == (1, 0)
    assert shown(out) == [("no list", QUESTION)]
