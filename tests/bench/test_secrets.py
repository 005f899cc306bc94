"""No secret is stored or shown, wherever it stood: in a header, an address, a request or a setting."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.bench import check, compare, profile, report, run
from crsbench.core.secrecy.hiding import secrets_in, without_secrets
from crsbench.datasets import InputError
from services import scripted_service
from support import EXAMPLES, FIXTURES, means, only

SECRET = "Zq7Kx9Wv3Jm"
SHOP = {"datasets": EXAMPLES / "washer-shop", "tasks": "extract", "limit": 5, "quiet": True}
FORMATS = ("table", "markdown", "csv", "json", "latex", "html")
KEYED = """
from pydantic import SecretStr
from crsbench.systems import Ranking, Settings, Stage, System

class Options(Settings):
    api_key: str = ""
    login: SecretStr = SecretStr("")
    fails: bool = False

class Keyed(System):
    tasks, settings_type = ("recommend",), Options

    def fit(self, data, context):
        context.cache.get(Stage("keyed", 1, {"api_key": self.settings.api_key}), lambda folder: None)
        self.note(f"It logged in with {self.settings.api_key}.", context)
        self.first = data.catalogue[0].id

    def predict(self, queries):
        if self.settings.fails:
            raise ValueError(f"{self.settings.api_key} and {self.settings.login.get_secret_value()} were refused")
        return [Ranking([self.first]) for _ in queries]
"""


@pytest.fixture
def holding(tmp_path, empty_cache):
    """The files, the cache's too, and the given results that hold a part of the secret."""

    def found(*results):
        files = {path: path.read_bytes().decode(errors="replace") for path in tmp_path.rglob("*") if path.is_file()}
        texts = files | {place: str(result) for place, result in enumerate(results)}
        return [name for name, text in texts.items() if SECRET[2:9].lower() in text.lower()]

    return found


def all_outputs(out, tmp_path):
    reports = [report(out).render(format) for format in FORMATS]
    written = check(tmp_path / "baseline.json", out, update=True)
    return [*reports, written, check(tmp_path / "baseline.json", out)]


@pytest.mark.parametrize("version", [None, "1"])
@pytest.mark.parametrize("place", ["cookie", "bearer", "path", "request"])
def test_a_services_secret_is_sent_and_never_kept(place, version, out, tmp_path, holding, monkeypatch):
    def echo(request):
        said = {"request": request, "headers": service.headers[-1], "path": url}
        return (500, json.dumps(json.dumps(said["headers"]))) if len(service.requests) == 2 else answer(said)

    def answer(said):
        return (400, f"bad {json.dumps(said[where])}") if len(service.requests) == 3 else said | {"filters": {}}

    where = place if place in ("path", "request") else "headers"
    headers = {"cookie": f'Cookie: sid="{SECRET}/a"; theme=dark', "bearer": f"Authorization: Bearer {SECRET}"}
    monkeypatch.setenv("BENCH_HTTP_HEADERS", headers.get(place, ""))
    with scripted_service(echo) as service:
        url = f"{service.url}/{SECRET}" if place == "path" else service.url
        request = f"{{key: '{SECRET}', id: id}}" if place == "request" else "@"
        changes = {"url": url, "request": request, "max_unanswered": 0.5, "version": version}
        result = run("http", set=changes, retries=0, concurrency=1, out=out, **SHOP)
        stopped = run("http", set=changes | {"reply": "nothing", "max_unanswered": 0}, out=tmp_path / "other", **SHOP)
        timed = profile("http", set=changes, requests=3, warmup=1, out=tmp_path / "timed", **SHOP)
    assert SECRET in str([service.requests, service.headers, url])
    assert "2 of 5 examples got no answer" in str(result), str(result)
    assert stopped.failures
    shown = [result, stopped.failures, timed, compare("http", "mentions", folder=out), *all_outputs(out, tmp_path)]
    assert holding(*shown) == []


@pytest.mark.parametrize("task", ["respond", "extract"])
def test_a_key_that_an_answer_repeats_is_not_kept_and_a_word_is(task, out, tmp_path, holding, monkeypatch):
    monkeypatch.setenv("BENCH_HTTP_HEADERS", f"Authorization: Bearer {SECRET}")
    said = f"north {SECRET}"
    with scripted_service(lambda request: {"text": said, "filters": {"brand": said}}) as service:
        changes = {"url": service.url, "request": "{shop: 'north'}", "version": "1"}
        result = run("http", set=changes, out=out, **SHOP | {"tasks": task})
    assert holding(result, *all_outputs(out, tmp_path)) == []
    assert "north [key]" in only(out, "http*/predictions.jsonl").read_text()


def test_an_llms_secrets_are_never_kept(server, out, tmp_path, holding):
    changes = {"request_fields": json.dumps({"user": SECRET, "top_p": 0.9})}
    result = run("nl2api", llm=f"{server.llm('openai')}/{SECRET}/v1", set=changes, limit=2, out=out)
    assert result.failures == [] and '"top_p": 0.9' in str(result)
    assert holding(result, *all_outputs(out, tmp_path)) == []


def test_a_members_secrets_are_never_kept(out, tmp_path, holding):
    with scripted_service(lambda request: {"items": ["nothing"]}) as service:
        member = f"http [url={service.url}/{SECRET}, request={{key: '{SECRET}', all: messages[].content}}]"
        result = run("fusion", set={"members": f"popularity + {member}"}, limit=2, out=out)
    assert result.failures == [] and service.requests[0]["key"] == SECRET
    assert holding(result, *all_outputs(out, tmp_path)) == []


def test_a_plugins_secrets_are_never_kept_and_another_makes_a_new_run(out, tmp_path, holding):
    (tmp_path / "keyed.py").write_text(KEYED)
    system, changes = f"{tmp_path}/keyed.py:Keyed", {"api_key": SECRET, "login": f"me:{SECRET}"}
    results = [run(system, set=changes | own, limit=2, out=out) for own in ({}, {"login": f"you:{SECRET}"})]
    assert len([*out.glob("*/*/*Keyed*")]) == 2
    failed = run(system, set=changes | {"fails": True}, limit=2, out=tmp_path / "failed")
    assert "were refused" in failed.failures[0]
    assert holding(*results, failed.failures, *all_outputs(out, tmp_path)) == []


def test_a_slurm_job_gets_a_secret_that_its_files_lack(out, tmp_path, holding):
    with scripted_service(lambda request: {"filters": {}}) as service:
        changes = {"url": service.url, "request": f"{{key: '{SECRET}'}}"}
        (tmp_path / "local.toml").write_text('[slurm]\ncluster = "local"\n')
        result = run("http", set=changes, executor="slurm", config=tmp_path / "local.toml", out=out, **SHOP)
    assert result.failures == [] and service.requests[0] == {"key": SECRET}
    assert holding(result) == []


def test_a_mistyped_request_is_not_repeated(out):
    with pytest.raises(InputError, match="no JMESPath") as raised:
        run("http", set={"url": "http://127.0.0.1:1", "request": f"{{key '{SECRET}'}}"}, out=out, **SHOP)
    assert SECRET not in str(raised.value)
    with pytest.raises(InputError, match="not a header") as raised:
        run("http", set={"url": "http://127.0.0.1:1", "headers_from": f"Authorization: {SECRET}"}, out=out, **SHOP)
    assert SECRET not in str(raised.value)


def test_a_run_of_format_2_is_shown_without_the_secrets_that_it_holds(out, tmp_path):
    shutil.copytree(only(FIXTURES / "format-2", "**/extract/http-seed0-*"), out / "old")
    before, record = means(report(out), "em"), json.loads((out / "old" / "run.json").read_text())
    url = f"{record['settings']['url']}/{SECRET}"
    record["settings"] |= {"url": url, "request": f"{{key: '{SECRET}'}}"}
    record |= {"backbones": {"service": url}, "notes": [f"1 example got no answer (bad key {SECRET})."]}
    (out / "old" / "run.json").write_text(json.dumps(record))
    assert means(report(out), "em") == before
    assert SECRET not in str(all_outputs(out, tmp_path)) + (tmp_path / "baseline.json").read_text()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.from_regex(r"[A-Z][A-Za-z0-9_~:+-]{7,30}", fullmatch=True))
def test_hiding_takes_the_secret_out_once_and_for_all(secret):
    for given_settings in (
        {"url": f"https://host.test/v1/{secret}/chat"},
        {"dsn": f"postgres://me:{secret}@host.test/"},
        {"group": {"endpoint": f"https://host.test/search?key={secret}"}},
        {"request": f"{{a: messages[].content, b: '{secret}'}}"},
        {"request": f'{{"a": messages, "b": "{secret}"}}'},
        {"request_fields": json.dumps({"a": [{"b": secret}]})},
        {"members": f"a.py:A [width=2, api_key={secret}] + hybrid [width=3]"},
        {"base": f"http [request={{a: x[].y, b: '{secret}'}}, depth=5]"},
        {"headers": {"X-Tenant": secret}},
    ):
        hidden = without_secrets(given_settings)
        assert secret not in str(hidden) and without_secrets(hidden) == hidden
        assert secret in str(secrets_in(given_settings)) and secrets_in(hidden) == []


@pytest.mark.parametrize(
    "plain",
    [
        {"llm": "openai:my-model@http://127.0.0.1:8000/v1", "reply_tokens": 5, "headers_from": "MINE"},
        {"url": "http://[::1]:8077/api/v2/recommend", "request": "{history: messages[].{who: role}}"},
        {"members": "hybrid [width=64, members=2] + kbrd", "sort_key": "name", "pad_token": "<pad>"},
        {"request_fields": '{"top_p": 0.9}'},
    ],
)
def test_what_holds_no_secret_stays(plain):
    assert without_secrets(plain) == plain
