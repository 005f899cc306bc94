import pytest
import torch
from offline import CHAT
from transformers import AutoModelForCausalLM, AutoTokenizer

import granite
from crsbench.bench import run
from crsbench.datasets import filter_examples
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware, has_vnni
from crsbench.systems.llm.backends.local import Local
from crsbench.systems.llm.budget import Budget
from crsbench.systems.llm.messages import Limits
from measuring import apart
from servers import Oracle
from support import make, means


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_remote_calls_overlap(once, real, server, out, backend):
    """A whole run: loading the data, 394 calls of 200 ms at concurrency 16, storing and scoring."""
    server.model = Oracle(real("multiwoz-h").splits["test"])
    options = {"datasets": "multiwoz-h", "out": out, "quiet": True}
    run("nl2api", llm=server.llm(backend, "warm-up"), limit=1, **options)  # imports, and the open key's examples
    run("mentions", **options)  # the baseline beside every extractor
    server.delay = 0.2
    taken, result = once(lambda: run("nl2api", llm=server.llm(backend), concurrency=16, **options))
    ideal = 394 * 0.2 / 16
    print(f"\n{backend}: {taken:.2f} s, {taken / ideal:.2f} times the ideal {ideal:.2f} s")
    assert means(result, "em")["nl2api"] == pytest.approx(393 / 394)  # two dialogues have one text and unlike labels
    assert taken <= 1.5 * ideal


def test_local_generation(once, seconds, laptops, stand_ins):
    """nl2api-icl's prompts for 8 dialogues of the demo, with the demo's model. `generate` runs in fp32 or bf16."""
    changes = stand_ins.settings("nl2api-icl", "small") | {"llm": f"hf:{stand_ins[CHAT]}"} if stand_ins else {}
    system, context = make("nl2api-icl", changes | {"constrained": False}, "small", laptops.name), Context("extract")
    system.fit(laptops.training, context)
    requests = [next(system.extract(query)).call.request for query, _ in filter_examples(laptops.splits["test"][:8])]
    name = system.settings.llm.removeprefix("hf:")
    local = Local(name, context.hardware, Limits())
    dtype = torch.bfloat16 if context.hardware.precision == "bf16" else torch.float32
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(context.hardware.device)
    tokenizer, prompts = (
        AutoTokenizer.from_pretrained(name),
        [local.chat_model.template.prompt(request) for request in requests],
    )

    def generate(prompt, request):
        ids = torch.tensor([prompt], device=model.device)
        options = {"max_new_tokens": request.max_tokens, "stop_strings": request.closing, "tokenizer": tokenizer}
        return tokenizer.decode(
            model.generate(ids, do_sample=False, **options)[0, len(prompt) :], skip_special_tokens=True
        )

    plain, expected = seconds(lambda: list(map(generate, prompts, requests)))
    ours, replies = once(lambda: sorted(local.complete(requests, Budget(None, None))))
    same = sum(reply.text == text for (_, reply), text in zip(replies, expected, strict=True))
    print(f"\nplain {plain:.1f} s, ours {ours:.1f} s: {plain / ours:.1f} times as fast; {same} of 8 replies equal")
    assert plain >= 3 * ours


def test_granite_in_int8_beside_bf16(benchmark, stand_ins, empty_cache):
    if stand_ins or not has_vnni() or Hardware("cpu").precision != "bf16":
        pytest.skip("needs granite, and a processor with VNNI and bf16")
    bf16, bf16_peak = apart(granite.figures, "bf16")
    first_loading, first_peak = apart(granite.loading_seconds, "int8")
    int8, peak = benchmark.pedantic(apart, (granite.figures, "int8"), rounds=1)
    line = "{}: {:.1f} s to load; tokens a second: {:.0f} reading, {:.1f} writing for one, {:.0f} for 16; {:.1f} GB"
    print("", line.format("bf16", *bf16, bf16_peak), line.format("int8", *int8, peak), sep="\n")
    print(f"int8's first loading, which rounds the weights: {first_loading:.0f} s, {first_peak:.1f} GB")
    reading, *writing = (ours / theirs for ours, theirs in zip(int8[1:], bf16[1:], strict=True))
    assert reading >= 1.7
    assert min(writing) >= 1.5
    assert peak < 4
