"""The LLM systems against a real Ollama, which these tests start on loopback. `tox -e ollama` runs them."""

import json
import os
import shutil
import socket
import subprocess
from urllib.request import urlopen

import pytest
import tenacity
from huggingface_hub import snapshot_download

from crsbench.bench import run
from crsbench.core.errors import Stopped
from crsbench.datasets.filters import allowed_values, expand, squeezed
from crsbench.systems.llm.messages import Limits, Message, Request
from crsbench.systems.llm.models import SMOKE_LLM
from crsbench.systems.llm.service import Call, Service
from crsbench.systems.progress import Progress
from support import EXAMPLES, lines, means, only

pytestmark = [
    pytest.mark.skipif(not os.environ.get("BENCH_TEST_OLLAMA"), reason="needs Ollama: run tox -e ollama"),
    pytest.mark.usefixtures("empty_cache"),
]

WINDOW = 4096
MODEL = "smol"
CHATML = """
TEMPLATE \"""{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
\"""
PARAMETER stop "<|im_end|>"
PARAMETER num_thread 1
"""
QUICK = {"preset": "smoke", "limit": 1, "concurrency": 1, "timeout": 600, "quiet": True}


class Ollama:
    def __init__(self, folder):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.address = f"http://127.0.0.1:{free.getsockname()[1]}"
        self.folder = folder
        self.environment = os.environ | {
            "HOME": str(folder),
            "OLLAMA_HOST": self.address,
            "OLLAMA_MODELS": str(folder / "models"),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        }

    def create(self, name, modelfile):
        (self.folder / "Modelfile").write_text(modelfile)
        subprocess.run(["ollama", "create", name], cwd=self.folder, env=self.environment, check=True)

    def llm(self, backend="openai", model=MODEL):
        if backend == "example":
            return f"{EXAMPLES / 'ollama_backend.py'}:Ollama:{model}@{self.address}"
        return f"openai:{model}@{self.address}/v1"

    @tenacity.retry(stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.2), reraise=True)
    def wait(self):
        urlopen(f"{self.address}/api/version", timeout=5).close()


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """With one model, which is made from the weights of the preset `smoke`. Ollama itself downloads nothing."""
    assert shutil.which("ollama"), "ollama is not on the PATH"
    served = Ollama(tmp_path_factory.mktemp("ollama"))
    weights = snapshot_download(SMOKE_LLM.removeprefix("hf:"), allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(weights, served.folder / "weights")  # Ollama follows no link out of the folder
    with pytest.MonkeyPatch.context() as patch, (served.folder / "serve.log").open("w") as log:
        patch.setenv("OPENAI_API_KEY", "")
        patch.setenv("NO_PROXY", "127.0.0.1")
        process = subprocess.Popen(["ollama", "serve"], env=served.environment, stdout=log, stderr=log)
        try:
            served.wait()
            served.create(MODEL, f"FROM ./weights{CHATML}")
            yield served
        finally:
            process.terminate()
            process.wait()


def ask(llm, *texts, **fields):
    roles = ["system", *["user", "assistant"] * len(texts)]
    request = Request(tuple(map(Message, roles, texts)), 8, 0.0, 0, **fields)
    (reply,) = Service(Limits(timeout=600)).complete([Call(llm, request)], Progress(), "")
    return reply


@pytest.mark.parametrize(
    "options",
    [
        {"systems": "nl2api-2s,operatorllm,pearl"},
        {"systems": "llm"},
        {"systems": "llm-rerank", "set": {"base": "popularity"}},
        {"systems": "llm", "tasks": "converse", "simulator": "llm", "rounds": 2},
    ],
    ids=["extractors", "llm", "llm-rerank", "converse"],
)
def test_the_llm_systems_run_and_are_reused(ollama, out, options):
    options = QUICK | options | {"llm": ollama.llm(), "out": out, "set": {"reply_tokens": 24} | options.get("set", {})}
    assert run(**options).failures == []
    assert run(**options, max_calls=0).failures == []
    records = [json.loads(file.read_bytes()) for file in out.rglob("run.json")]
    assert {record["system"] for record in records if record["reused"]} == {*options["systems"].split(",")}


@pytest.mark.parametrize("backend", ["openai", "example"])
def test_replies_stay_in_the_filter_space(ollama, laptops, out, backend):
    result = run("nl2api-icl", llm=ollama.llm(backend), set={"reply_tokens": 160}, out=out, **QUICK | {"limit": 3})
    assert (result.failures, "not constrained" in str(result)) == ([], False)
    pairs = [pair for line in lines(only(out, "nl2api*/predictions.jsonl")) for pair in expand(line["filters"])]
    allowed = allowed_values(laptops.space)
    assert pairs
    assert all(not allowed[key] or squeezed(value) in allowed[key] for key, value, _ in pairs)


def test_options_get_probabilities(ollama):
    reply = ask(ollama.llm(), "Answer Yes or No.", "Is Paris in France?", options=("Yes", "No"))
    assert 0 < sum(reply.probabilities) <= 1


@pytest.mark.parametrize(
    "texts",
    [
        ["Be brief.", " considerations" * 1000, "Yes.", " considerations" * 100, "Yes.", "7" * 3900],
        ["Be brief.", "7" * 5000],
    ],
    ids=["a message is dropped", "tokens are dropped"],
)
def test_a_cut_prompt_gives_no_reply(ollama, texts):
    with pytest.raises(Stopped, match="cut the prompt"):
        ask(ollama.llm(), *texts)


def test_a_prompt_that_just_fits_is_answered(ollama):
    assert WINDOW - 100 < ask(ollama.llm(), "Be brief.", "Hello", "Yes.", "7" * 4000).tokens_in < WINDOW


@pytest.mark.parametrize("backend", ["openai", "example"])
def test_another_model_behind_the_same_name_gives_a_new_run(ollama, out, backend):
    def responses():
        result = run("llm", tasks="respond", llm=ollama.llm(backend, "ours"), set={"reply_tokens": 8}, out=out, **QUICK)
        assert (result.failures, "llm [reply_tokens=8]" in means(result, "bleu-2")) == ([], True)
        files = out.glob("*/*/llm-*/predictions.jsonl")
        return [json.dumps([line["details"]["replies"][0]["text"] for line in lines(file)]) for file in files]

    ollama.create("ours", f"FROM {MODEL}")
    assert len(responses()) == len(responses()) == 1
    ollama.create("ours", f'FROM {MODEL}\nTEMPLATE "Once upon a time {{{{ .Prompt }}}}"')
    assert len(set(responses())) == 2
