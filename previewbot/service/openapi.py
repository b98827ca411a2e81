"""The service's description, in OpenAPI 3.1. The record's schema is the one that `previewbot schema json` prints."""

import json
from typing import Any

from previewbot.items import CONTENT_KEYS
from previewbot.options import LONGEST_WAIT
from previewbot.schema import json_schema
from previewbot.service import limits
from previewbot.version import __version__

JSON = "application/json"
JSON_LINES = "application/x-ndjson"
CARD = "application/vnd.previewbot.card+json"

_Object = dict[str, Any]
_TEXT = {"type": "string"}
_RECORD = {"$ref": "#/components/schemas/Record"}
_ERRORS = {
    400: "A wrong parameter or body.",
    401: "The token is missing or wrong.",
    403: "The Host is not a loopback name, or another web site made the request.",
    404: "The store has no such file.",
    408: f"The body did not come within {limits.CLIENT_SECONDS} seconds.",
    413: f"More than {limits.MAX_BODY_BYTES:,} bytes or {limits.MAX_BATCH_TEXTS:,} texts.",
    503: "Too much is under way, or the database or the file store failed. Retry-After says when to ask again.",
}
_PREVIEW = {
    "operationId": "preview",
    "summary": "The record of the first link in a text, whatever the link's status",
    "parameters": [
        {
            "name": "url",
            "in": "query",
            "required": True,
            "description": "A link, or a text that holds one.",
            "schema": _TEXT,
        },
        {
            "name": "fields",
            "in": "query",
            "description": f"The content keys to find, between commas: {', '.join(sorted(CONTENT_KEYS))}.",
            "schema": _TEXT,
            "example": "title,image",
        },
        {
            "name": "max_age",
            "in": "query",
            "description": "The oldest stored result that will do: a number and s, m, h, d or w. 0 asks the site.",
            "schema": _TEXT,
            "example": "12h",
        },
        {
            "name": "wait",
            "in": "query",
            "description": "Seconds, after which the status is `pending`. With a store, the fetch goes on.",
            "schema": {"type": "number", "minimum": 0, "maximum": LONGEST_WAIT},
            "example": 3,
        },
    ],
}
_PREVIEWS = {
    "operationId": "previews",
    "summary": "A record on a line for each text, as they finish; `line` is the text's place, from 1",
    "requestBody": {
        "required": True,
        "content": {JSON: {"schema": {"type": "array", "items": _TEXT, "maxItems": limits.MAX_BATCH_TEXTS}}},
    },
}
_FILE = {
    "operationId": "file",
    "summary": "A copy or a thumbnail",
    "parameters": [
        {
            "name": "path",
            "in": "path",
            "required": True,
            "description": "A `path` in a record, with its slashes.",
            "schema": _TEXT,
        }
    ],
}
_HEALTH = {"operationId": "health", "summary": "Liveness"}
_METRICS = {"operationId": "metrics", "summary": "Figures, in Prometheus's text format"}
_DESCRIPTION = {"operationId": "description", "summary": "This description"}
_PAGE = {"operationId": "page", "summary": "A page to paste a link into and see its card"}


def describe(*, has_token: bool) -> _Object:
    def operation(head: _Object, content: _Object, *errors: int, is_open: bool = False) -> _Object:
        needs_token = has_token and not is_open
        refusals = [401] if needs_token else []
        if not has_token:
            refusals.append(403)
        responses = {"200": _response(head["summary"], content)}
        for code in sorted([*errors, *refusals]):
            responses[str(code)] = _response(_ERRORS[code], {JSON: {"$ref": "#/components/schemas/Error"}})
        return head | {"responses": responses, "security": [{"token": []}] if needs_token else []}

    card = _object_of(card={"type": "object", "description": "For the service's own page."}, record=_RECORD)
    return {
        "openapi": "3.1.0",
        "info": {"title": "previewbot", "version": __version__},
        "paths": {
            "/preview": {"get": operation(_PREVIEW, {JSON: _RECORD, CARD: card}, 400, 503)},
            "/previews": {"post": operation(_PREVIEWS, {JSON_LINES: _RECORD}, 400, 408, 413, 503)},
            "/files/{path}": {"get": operation(_FILE, {"image/*": {}}, 404, 503, is_open=True)},
            "/healthz": {"get": operation(_HEALTH, {JSON: _object_of(status={"const": "ok"})}, is_open=True)},
            "/metrics": {"get": operation(_METRICS, {"text/plain": _TEXT})},
            "/openapi.json": {"get": operation(_DESCRIPTION, {JSON: {"type": "object"}})},
            "/": {"get": operation(_PAGE, {"text/html": _TEXT}, is_open=True)},
        },
        "components": {
            "schemas": {"Record": json.loads(json_schema()), "Error": _object_of(error=_TEXT)},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _response(description: str, schemas: _Object) -> _Object:
    return {"description": description, "content": {kind: {"schema": schema} for kind, schema in schemas.items()}}


def _object_of(**properties: _Object) -> _Object:
    return {"type": "object", "properties": properties, "required": list(properties)}
