"""An LLM back end: Ollama's own chat API, where a request can set the context window.

bench run --systems nl2api --llm examples/ollama_backend.py:Ollama:llama3.2@http://127.0.0.1:11434
"""

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

from crsbench.systems.llm import Backend, CallError, Reply, Request


class Ollama(Backend):
    takes_schema = True

    def call(self, request: Request) -> Reply:
        options = {"seed": request.seed, "num_predict": request.max_tokens, "num_ctx": 16384}
        if request.temperature is not None:
            options["temperature"] = request.temperature
        messages = [{"role": message.role, "content": message.content} for message in request.messages]
        body = {"model": self.model, "messages": messages, "options": options, "stream": False, **request.extra_fields}
        if request.effort is not None:
            body["think"] = request.effort != "none"
        if request.schema:
            body["format"] = json.loads(request.schema)
        answer = self.fetch("/api/chat", json.dumps(body).encode())
        return Reply(
            answer["message"]["content"],
            truncated=answer.get("done_reason") == "length",
            tokens_in=answer.get("prompt_eval_count", 0),
            tokens_out=answer.get("eval_count", 0),
        )

    def describe(self, probe: Request) -> dict[str, str]:
        """The digest changes when another model is given this name, and stored replies are then left unused."""
        names = (self.model.lower(), f"{self.model.lower()}:latest")
        for model in self.fetch("/api/tags")["models"]:
            if model["name"].lower() in names:
                return {"digest": model["digest"]}
        raise CallError(f"model '{self.model}' not found", 404)

    def fetch(self, path: str, body: bytes | None = None) -> Any:
        try:
            with urlopen(f"{self.address or 'http://127.0.0.1:11434'}{path}", body, self.limits.timeout) as response:
                return json.load(response)
        except HTTPError as error:
            raise CallError(error.read().decode(errors="replace"), error.code) from error
        except (OSError, HTTPException) as error:  # no answer came, so the call is tried again
            raise CallError(str(error)) from error
