"""Takes records out of what tools wrap them in: OTLP's batches, and the pages and downloads of Langfuse."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..own.messages import Record
from ..own.parts import decoded

_OTLP = {
    "resourceSpans": ("scopeSpans", "spans"),
    "batches": ("scopeSpans", "spans"),
    "resourceLogs": ("scopeLogs", "logRecords"),
}
"""For each kind of batch, the names of its scopes and of their records. Grafana Tempo calls its spans `batches`."""
_PAGES = ("data", "spans", "conversations", "chats", "dialogues")
"""Lists in a record that is nothing else."""
_CHILDREN = ("traces", "observations")
"""Lists in a session or a trace of Langfuse's."""
ENVELOPES = (*_OTLP, *_PAGES, *_CHILDREN)


def otlp_records(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A batch's spans or log records, with their `attributes` and their resource's as one object. Else the record."""
    kind = next((kind for kind in _OTLP if isinstance(record.get(kind), list)), None)
    if kind is None:
        yield record
        return
    scopes, records = _OTLP[kind]
    for batch in _objects(record[kind]):
        shared = attributes_of(batch.get("resource"))
        for span in (span for scope in _objects(batch.get(scopes)) for span in _objects(scope.get(records))):
            yield span | {"attributes": shared | attributes_of(span)}


def listed_records(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The records of a page, or a trace with its observations. Else the record."""
    is_page = not Record.holds("id", record) and not Record.holds("turns", record)
    lists = [name for name in (*_CHILDREN, *(_PAGES if is_page else ())) if _objects(record.get(name))]
    if not lists:
        yield record
        return
    own = record["trace"] if isinstance(record.get("trace"), dict) else record
    if "input" in own or "sessionId" in own:
        yield {"input": None} | {name: value for name, value in own.items() if name not in _CHILDREN}
    for inner in _objects(record[lists[0]]):
        yield from listed_records(inner)


def attributes_of(holder: object) -> dict[str, Any]:
    """The attributes of a span, an event or a resource, which OTLP has as a list of keys and typed values."""
    attributes = decoded(holder.get("attributes")) if isinstance(holder, Mapping) else None
    return attributes if isinstance(attributes, dict) else _pairs(attributes)


def _pairs(pairs: object) -> dict[str, Any]:
    return {str(pair.get("key")): _untyped(pair.get("value")) for pair in _objects(pairs)}


def _untyped(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind == "kvlistValue" and isinstance(inner, Mapping):
        return _pairs(inner.get("values"))
    if kind == "arrayValue" and isinstance(inner, Mapping):
        return [_untyped(part) for part in _objects(inner.get("values"))]
    return inner


def _objects(value: object) -> list[dict[str, Any]]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
