"""A chat service on loopback that speaks as OpenAI, Bedrock and Ollama do, and a model that knows the answers."""

import html
import json
import math
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from crsbench.datasets.filters import grouped
from crsbench.systems.llm.backends.dispatch import GREETING
from crsbench.systems.llm.backends.prompt_length import FEW_WORDS, FILLER

KEY = "dummy-secret-4f9a1c"
ENVIRONMENT = {
    "OPENAI_API_KEY": KEY,
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": f"{KEY}-2",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
}
_AWS_ERRORS = {
    400: "Validation",
    403: "AccessDenied",
    404: "ResourceNotFound",
    408: "ModelTimeout",
    424: "ModelError",
    429: "Throttling",
    503: "ServiceUnavailable",
}
ERROR_SHAPES = {
    "openai": lambda status, error: {"error": {"type": "invalid_request_error", "param": None, "code": None} | error},
    "gemini": lambda status, error: [{"error": {"code": status, "status": "INVALID_ARGUMENT"} | error}],
    "fastapi": lambda status, error: {"detail": error["message"]},
    "vllm": lambda status, error: {"object": "error", "type": "BadRequestError", "code": status} | error,
    "ollama": lambda status, error: {"error": error["message"]},
    "bedrock": lambda status, error: {"message": error["message"]},
    "text": lambda status, error: error["message"],
}
"""The body of an error, as each kind of service lays it out."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.listings += 1
        if self.path == "/api/tags":
            self.send(200, json.dumps({"models": [{"name": name, "digest": it} for name, it in server.tags.items()]}))
        elif self.path.endswith("/models") and server.listed:
            self.send(200, json.dumps({"object": "list", "data": server.listed()}))
        else:
            self.send(404, "404 page not found", "text/plain")

    def do_POST(self):
        server, bedrock = self.server, self.path.endswith("/converse")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = [(m["role"], m["content"][0]["text"] if bedrock else m["content"]) for m in body["messages"]]
        messages = [("system", block["text"]) for block in body.get("system", ())] + messages
        if is_probe(messages):
            server.probes.append(messages)
            self.answer(body, messages, lambda messages: "OK", server.reject(body) or None)
            return
        with server.lock:
            server.bodies.append(body)
            server.asked.append(messages)
            server.active += 1
            server.most_active = max(server.most_active, server.active)
            fault = server.faults.pop(0) if server.faults else server.fault(messages) or server.reject(body) or None
        time.sleep(2 if fault == "hang" else server.delay)
        with server.lock:
            server.active -= 1
        self.answer(body, messages, server.model, fault)

    def answer(self, body, messages, model, fault):
        server = self.server
        protocol = "bedrock" if self.path.endswith("/converse") else "ollama" if self.path == "/api/chat" else "openai"
        if fault == "drop":
            self.close_connection = True
        elif fault == "garbage":
            self.send(200, "<html>")
        elif isinstance(fault, int | tuple):
            status, message = fault if isinstance(fault, tuple) else (fault, f"refused key {KEY}")
            shape = ERROR_SHAPES[server.error_shape if protocol == "openai" else protocol]
            error = shape(status, message if isinstance(message, dict) else {"message": message})
            self.send(status, *((error, "text/plain") if isinstance(error, str) else (json.dumps(error),)))
        else:
            shape = {"bedrock": converse, "ollama": ollama_chat, "openai": completion}[protocol]
            reply = shape(model(messages), fault, server.count(messages))
            if protocol == "openai":
                reply |= {"model": body["model"]} | server.says()
            if "toolChoice" in body.get("toolConfig", {}):
                as_tool_use(reply)
            if body.get("logprobs") and server.likeliest and not is_probe(messages):
                reply["choices"][0]["logprobs"] = {"content": logprobs(server.likeliest(messages))}
            if body.get("stream") and server.streams and shape is completion:
                self.send(200, as_events(reply), "text/event-stream")
            else:
                self.send(200, json.dumps(reply))

    def send(self, status, text, kind="application/json"):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.send_header("x-amzn-ErrorType", f"{_AWS_ERRORS.get(status, 'InternalServer')}Exception")
            self.send_header("Retry-After", str(self.server.retry_after))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def is_probe(messages):
    """Whether the harness only asks which model there is, or how much of a prompt it reads."""
    return messages == [GREETING] or any(text.endswith(FILLER * FEW_WORDS) for _, text in messages)


def tokens(messages):
    """About what a real tokeniser counts."""
    return sum(len(text) // 4 + 4 for _, text in messages)


def completion(text, fault, read):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": {"cut": "length", "filtered": "content_filter"}.get(fault, "stop"),
    }
    if fault == "refusal":
        choice["message"] |= {"content": None, "refusal": "I cannot help with that."}
    return {"choices": [choice], "usage": {"prompt_tokens": read, "completion_tokens": 7, "total_tokens": read + 7}}


def ollama_chat(text, fault, read):
    message = {"role": "assistant", "content": text}
    reason = "length" if fault == "cut" else "stop"
    return {"message": message, "done": True, "done_reason": reason, "prompt_eval_count": read, "eval_count": 7}


def converse(text, fault, read):
    blocks = [{"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"text": text[:3]}, {"text": text[3:]}]
    return {
        "output": {"message": {"role": "assistant", "content": blocks}},
        "stopReason": {"cut": "max_tokens", "filtered": "content_filtered", "malformed": "malformed_tool_use"}.get(
            fault, "end_turn"
        ),
        "usage": {"inputTokens": read, "outputTokens": 7, "totalTokens": read + 7},
        "metrics": {"latencyMs": 5},
    }


def as_events(reply):
    (choice,) = reply["choices"]
    field = "refusal" if "refusal" in choice["message"] else "content"
    text = choice["message"][field]
    chunks = [{"choices": [{"index": 0, "delta": {field: part}}]} for part in (text[:3], text[3:])]
    chunks += [
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        reply | {"choices": []},
    ]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def as_tool_use(reply):
    """A reply that is a JSON object becomes the input of the tool that the request forced."""
    content = reply["output"]["message"]["content"]
    with suppress(ValueError):
        given = json.loads("".join(block.get("text", "") for block in content))
        content[1:] = [{"toolUse": {"toolUseId": "t1", "name": "answer", "input": given}}]


def logprobs(places):
    """From a dict of tokens' probabilities for each place of the reply. Each dict's first token was written."""
    listed = [[{"token": token, "logprob": math.log(p)} for token, p in place.items()] for place in places]
    return [own[0] | {"top_logprobs": own} for own in listed]


class Server(ThreadingHTTPServer):
    """Probes are kept in `probes`, apart from `asked` and `bodies`. Of the faults, only `reject` applies to them."""

    request_queue_size = 128

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model, self.lock = model, threading.Lock()
        self.asked, self.bodies, self.faults = [], [], []
        self.fault = lambda messages: None
        self.reject = lambda body: None
        self.count, self.error_shape = tokens, "openai"
        self.probes, self.listings = [], 0
        self.says = dict
        """Gives further fields for each of OpenAI's replies, such as `system_fingerprint`."""
        self.listed = None
        """Gives the entries of OpenAI's list of models."""
        self.tags = {"scripted:latest": "a80c4f", "llama3.2:3b": "baf6a7"}
        """Ollama's models, with their digests."""
        self.likeliest, self.streams = None, True
        self.delay = self.retry_after = self.active = self.most_active = 0

    def llm(self, backend="openai", model="scripted"):
        return f"{backend}:{model}@http://127.0.0.1:{self.server_port}"

    @property
    def agents(self):
        return [agent(messages) for messages in self.asked]


@contextmanager
def serving(model):
    with Server(model) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


_AGENTS = {
    "You turn a chat": "nl2api",
    "You find out": "keys",
    "You fill in": "values",
    "You keep": "operator",
    "You read a chat": "contextualise",
    "You summarise": "summarise",
    "You turn the query": "pick",
    "You write the query": "generate",
    "You get a chat": "curate",
    "You put a customer's": "curate",
    "You read part of": "check",
}


def agent(messages):
    return next(name for opening, name in _AGENTS.items() if messages[0][1].startswith(opening))


def tagged(tag, text):
    return html.unescape(re.search(rf"<{tag}>(.*?)</{tag}>", text, re.DOTALL)[1].strip())


def transcript(turns):
    return "\n".join(
        f"{'Customer' if turn.speaker == 'seeker' else 'Assistant'}: {turn.text}" for turn in turns
    ).strip()


def as_sets(filters):
    return frozenset((key, value) for key, it in filters.items() for value in ([it] if isinstance(it, str) else it))


class Oracle:
    """Answers every agent rightly, from the labels."""

    def __init__(self, dialogues):
        self.final, self.after = {}, {}
        for dialogue in dialogues:
            self.final[transcript(dialogue.turns)] = grouped(dialogue.preferences.filters)
            spoken = [place for place, turn in enumerate(dialogue.turns) if turn.speaker == "seeker"]
            states = [{}, *map(grouped, dialogue.preferences.states)]
            for place, before, after in zip(spoken, states, states[1:], strict=False):
                self.after[transcript(dialogue.turns[max(place - 1, 0) : place + 1]), as_sets(before)] = after

    def __call__(self, messages):
        who = agent(messages)
        answer = self.answer(who, messages[-1][1])
        if who in ("contextualise", "summarise", "generate", "curate"):
            return f"Here you are.\n<response>{answer}</response>"
        return '{"reasoning": "Hm.", ' + answer[1:] if '"reasoning"' in messages[0][1] else answer

    def answer(self, agent, question):
        if agent == "pick":
            return listed(json.loads(tagged("query", question).removeprefix("I want ")))
        if agent == "generate":
            return "I want " + tagged("preferences", question)
        if agent == "curate":
            return "Written by the model."
        if agent == "operator":
            before = json.loads(tagged("current", question))
            after = self.after[tagged("conversation", question), as_sets(before)]
            removed = [{"op": "remove", "filter": {key: "any"}} for key in before if key not in after]
            changed = [{"op": "update" if k in before else "add", "filter": {k: v}} for k, v in after.items()]
            return json.dumps({"operations": removed + changed})
        filters = self.final[tagged("conversation", question)]
        if agent in ("contextualise", "summarise"):
            return "I want " + json.dumps(filters)
        return json.dumps({"keys": list(filters)}) if agent == "keys" else listed(filters)


def listed(filters):
    return json.dumps({"filters": [{key: value} for key, value in filters.items()]})
