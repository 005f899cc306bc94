"""An LLM back end: Ollama's own chat API, where a request can set the context window.

bench run --systems nl2api --llm examples/ollama_backend.py:Ollama:llama3.2@http://127.0.0.1:11434

It is tested against a stand-in server, and has not been run against Ollama.
"""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from crsbench.systems.llm import Backend, CallError, Reply, Request


class Ollama(Backend):
    def call(self, request: Request) -> Reply:
        options = {"seed": request.seed, "num_predict": request.max_tokens, "num_ctx": 16384}
        if request.temperature is not None:
            options["temperature"] = request.temperature
        messages = [{"role": message.role, "content": message.content} for message in request.messages]
        body = {"model": self.model, "messages": messages, "options": options, "stream": False, **request.extra_fields}
        if request.effort is not None:
            body["think"] = request.effort != "none"
        address = f"{self.address or 'http://127.0.0.1:11434'}/api/chat"
        try:
            with urlopen(address, json.dumps(body).encode(), self.limits.timeout) as response:
                answer = json.load(response)
        except HTTPError as error:
            raise CallError(error.read().decode(errors="replace"), error.code) from error
        except (OSError, HTTPException) as error:  # no answer came, so the call is tried again
            raise CallError(str(error)) from error
        return Reply(
            answer["message"]["content"],
            truncated=answer.get("done_reason") == "length",
            tokens_in=answer.get("prompt_eval_count", 0),
            tokens_out=answer.get("eval_count", 0),
        )
