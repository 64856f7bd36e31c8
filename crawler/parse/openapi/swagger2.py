"""The parts of Swagger 2.0 that OpenAPI 3 spells otherwise, in the newer spelling."""

from typing import Any

from crawler.parse.openapi.data import Object, mapping, sequence, text
from crawler.parse.openapi.references import References

_OF_THE_PARAMETER = ("name", "in", "description", "required", "example", "examples", "content")
_MOST_MEDIA_TYPES = 20


def servers(root: Object) -> list[Object]:
    host, base = text(root.get("host")), text(root.get("basePath"))
    if not host:
        return [{"url": base}] if base else []
    return [{"url": f"{text(scheme)}://{host}{base}"} for scheme in sequence(root.get("schemes") or "https")]


def schema_of(parameter: Object) -> Object:
    return {key: value for key, value in parameter.items() if key not in _OF_THE_PARAMETER}


def upgraded(
    operation: Object, parameters: list[Object], references: References
) -> tuple[Object, list[Object]]:
    """The operation with a `requestBody` and `content`, and those parameters that are no part of the body."""
    consumes, produces = (_media_types(key, operation, references.root) for key in ("consumes", "produces"))
    responses = {
        status: _response(value, produces or ["application/json"], references)
        for status, value in mapping(references.followed(operation.get("responses"))).items()
    }
    others = [parameter for parameter in parameters if parameter.get("in") not in ("body", "formData")]
    return operation | {"requestBody": _body(parameters, consumes), "responses": responses}, others


def _media_types(key: str, operation: Object, root: Object) -> list[str]:
    return list(map(text, sequence(operation.get(key) or root.get(key))[:_MOST_MEDIA_TYPES]))


def _body(parameters: list[Object], media_types: list[str]) -> Object | None:
    for parameter in parameters:
        if parameter.get("in") == "body":
            media = {"schema": parameter.get("schema"), "examples": parameter.get("x-examples")}
            return parameter | {"content": dict.fromkeys(media_types or ["application/json"], media)}
    form = {text(field.get("name")): field for field in parameters if field.get("in") == "formData"}
    if not form:
        return None
    form_types = [name for name in media_types if "form" in name] or ["application/x-www-form-urlencoded"]
    return {"content": {name: {"schema": {"properties": form}} for name in form_types}}


def _response(value: Any, media_types: list[str], references: References) -> Any:
    """Add `content` to a response in place, so that a shared one is still known as the same."""
    target = references.target(value)
    response = mapping(target.value if target else value)
    if "content" not in response and ("schema" in response or "examples" in response):
        content = {name: {"schema": response.get("schema")} for name in media_types}
        for name, example in mapping(response.get("examples")).items():
            content[name] = {"schema": response.get("schema"), "example": example}
        response["content"] = content
    return value
