"""Mintlify's older Markdown copies hold an operation in a form of their own. This puts it back."""

from typing import Any

from crawler.parse.openapi.data import Object, mapping, sequence, text


def as_openapi(root: Object) -> Object:
    """The document as OpenAPI 3.1 if it has Mintlify's form, or else as it is."""
    endpoint = mapping(root.get("paths"))
    if not isinstance(endpoint.get("path"), str) or "method" not in endpoint:
        return root
    request = mapping(endpoint.get("request"))
    options = [mapping(option) for option in sequence(request.get("security"))]
    schemes = {text(option.get("title")): _scheme(option) for option in options}
    operation = {
        "deprecated": endpoint.get("deprecated"),
        "parameters": _parameters(request),
        "requestBody": _message(request["body"]) if request.get("body") else None,
        "responses": {status: _message(value) for status, value in mapping(endpoint.get("response")).items()},
        "x-codeSamples": request.get("codeSamples") or endpoint.get("codeSamples"),
    }
    kind = "webhooks" if endpoint.get("type") == "webhook" else "paths"
    return {
        "openapi": "3.1.0",
        "servers": endpoint.get("servers"),
        "security": [{name: []} for name in schemes],
        kind: {endpoint["path"]: {text(endpoint["method"]).lower(): operation}},
        "components": mapping(root.get("components")) | {"securitySchemes": schemes},
    }


def _parameters(holder: Object) -> list[Object]:
    found = []
    for place, named in mapping(holder.get("parameters")).items():
        for name, value in mapping(named).items():
            schemas = sequence(mapping(value).get("schema"))
            required = any(mapping(schema).get("required") is True for schema in schemas)
            parameter = {"name": name, "in": place, "required": required, "schema": _choice(schemas)}
            found.append(mapping(value) | parameter)
    return found


def _scheme(option: Object) -> Object:
    """A way to authenticate, which may take several parameters."""
    first, *others = _parameters(option) or [{}]
    return first | {"flows": {other["name"]: other for other in others}}


def _message(by_media_type: Any) -> Object:
    message: Object = {"content": {}}
    for media_type, media in mapping(by_media_type).items():
        media = mapping(media)
        schemas = sequence(media.get("schemaArray"))
        message["description"] = media.get("description")
        message["required"] = any(mapping(schema).get("required") is True for schema in schemas)
        if not media_type.startswith("_mintlify"):
            message["content"][media_type] = {"schema": _choice(schemas), "examples": media.get("examples")}
    return message


def _choice(schemas: list[Any]) -> Object:
    return {"oneOf": [mapping(one) | {"required": mapping(one).get("requiredProperties")} for one in schemas]}
