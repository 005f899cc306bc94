"""Amazon Bedrock, through Converse. It takes no seed."""

import json
import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ....datasets import InputError
from ..messages import Limits, Reply, Request
from .address import checked
from .base import Backend
from .errors import CallError
from .schemas import without_list_limits

_TRUNCATED = ("max_tokens", "model_context_window_exceeded")
_REFUSED = ("content_filtered", "guardrail_intervened")
_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
_TOOL = "answer"
_FORCING_REFUSED = r"tool_?choice"


class Bedrock(Backend):
    """A schema is sent as the input of a strict tool that the model must use, as far as the model allows either.

    A model's id names one version of it, and Converse says no more, so there is nothing to `describe`.
    """

    takes_schema = True

    def __init__(self, model: str, address: str | None, limits: Limits) -> None:
        super().__init__(model, address, limits)
        self.may_cut_prompts = address is not None
        self._forces_tool = True
        self._refused_as_strict: set[str] = set()

    @cached_property
    def identity(self) -> str:
        """The endpoint. An unsigned client finds it without looking for credentials."""
        from botocore import UNSIGNED

        return checked(self._open(signature_version=UNSIGNED)[1].meta.endpoint_url)

    def secrets(self) -> Sequence[str | None]:
        credentials = self._session.get_credentials()
        keys = credentials.get_frozen_credentials()[:3] if credentials else ()
        return [*keys, *map(os.environ.get, _KEY_VARIABLES)]

    def connect(self) -> None:
        self._session, self._client = self._open(
            retries={"mode": "standard", "total_max_attempts": 1},
            max_pool_connections=self.limits.concurrency,
            connect_timeout=self.limits.timeout,
            read_timeout=self.limits.timeout,
        )

    def call(self, request: Request) -> Reply:
        schema = request.schema
        if not schema:
            return self._converse(request, None)
        forced, strict = self._forces_tool, schema not in self._refused_as_strict
        while True:
            try:
                reply = self._converse(request, _tool(schema, forced=forced, strict=strict))
            except CallError as error:
                if forced and re.search(_FORCING_REFUSED, str(error), re.IGNORECASE):
                    forced = self._forces_tool = False
                elif strict and error.may_be_about_schema:
                    strict = False
                else:
                    raise
            else:
                if not strict:
                    self._refused_as_strict.add(schema)
                return reply

    def _converse(self, request: Request, tool: dict[str, Any] | None) -> Reply:
        from botocore import exceptions, parsers

        settings: dict[str, float] = {"maxTokens": request.max_tokens}
        if request.temperature is not None:
            settings["temperature"] = request.temperature
        optional = {
            "toolConfig": tool,
            "system": [{"text": text} for role, text in request.messages if role == "system"],
            "additionalModelRequestFields": _effort_fields(self.model, request.effort) | request.extra_fields,
        }
        try:
            response = self._client.converse(
                modelId=self.model,
                messages=[{"role": r, "content": [{"text": text}]} for r, text in request.messages if r != "system"],
                inferenceConfig=settings,
                **{name: value for name, value in optional.items() if value},
            )
            return _reply(response)
        except exceptions.ClientError as error:
            metadata = error.response["ResponseMetadata"]
            raise CallError(
                str(error), metadata["HTTPStatusCode"], metadata["HTTPHeaders"].get("retry-after")
            ) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
            raise CallError(str(error)) from None
        except exceptions.ParamValidationError as error:
            raise CallError(str(error), 400) from None
        except exceptions.BotoCoreError as error:  # no credentials, or expired ones
            raise CallError(str(error), 401) from None
        except (KeyError, parsers.ResponseParserError):
            raise CallError("the response is not Converse's") from None

    def _open(self, **options: Any) -> tuple[Any, Any]:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError

        try:
            session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
            return session, session.client("bedrock-runtime", endpoint_url=self.address, config=Config(**options))
        except BotoCoreError as error:
            raise InputError(f"Cannot set up Bedrock: {error} Check AWS_REGION and AWS_PROFILE.") from None


def _tool(schema: str, *, forced: bool, strict: bool) -> dict[str, Any]:
    """Converse's `toolConfig` for a schema. Only a strict tool holds the model to it, and that takes no `maxItems`."""
    tool: dict[str, Any] = {
        "name": _TOOL,
        "description": "Give your answer.",
        "inputSchema": {"json": json.loads(schema)},
    }
    if strict:
        tool |= {"inputSchema": {"json": without_list_limits(schema)}, "strict": True}
    return {"tools": [{"toolSpec": tool}]} | ({"toolChoice": {"tool": {"name": _TOOL}}} if forced else {})


def _effort_fields(model: str, effort: str | None) -> dict[str, Any]:
    """The request's fields that set the reasoning effort. Each family of models has its own."""
    if effort is None:
        return {}
    if "anthropic." in model:
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    if "amazon.nova" in model:
        if effort == "none":
            return {"reasoningConfig": {"type": "disabled"}}
        return {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": effort}}
    return {"reasoning_effort": effort}


def _reply(response: Any) -> Reply:
    """The tool's input if the model used it, and else the text. Reasoning blocks are left out."""
    if response["stopReason"] == "malformed_tool_use":
        raise CallError("the model's tool use was malformed", 424)
    blocks = response["output"]["message"]["content"]
    inputs = [json.dumps(block["toolUse"]["input"], ensure_ascii=False) for block in blocks if "toolUse" in block]
    text = inputs[-1] if inputs else "".join(block.get("text", "") for block in blocks)
    usage = response["usage"]
    return Reply(
        text,
        response["stopReason"] in _TRUNCATED,
        usage["inputTokens"] + usage.get("cacheReadInputTokens", 0) + usage.get("cacheWriteInputTokens", 0),
        usage["outputTokens"],
        service_seconds=response["metrics"]["latencyMs"] / 1000,
        refused=response["stopReason"] in _REFUSED,
    )
