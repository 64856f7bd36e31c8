"""Small OpenAPI documents, and the pages of the viewers that show them."""

import json


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def takes(schema, **more):
    """An operation whose request has this schema."""
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}, **more}


def spec(paths=None, schemas=None, title="Billing", **more):
    invoices = {
        "/invoices": {"post": {"summary": "Create an invoice", "operationId": "create", "tags": ["Invoices"]}}
    }
    root = {"openapi": "3.1.0", "info": {"title": title}, "paths": invoices if paths is None else paths}
    return json.dumps({**root, "components": {"schemas": schemas or {}}, **more})


def shell(body):
    return f"<!DOCTYPE html><html><head><title>Viewer</title></head><body>{body}</body></html>"


def swagger_ui(settings):
    return shell(
        '<div id="swagger-ui"></div><script src="/swagger-ui-bundle.js"></script>'
        f"<script>const ui = SwaggerUIBundle({{ {settings}, dom_id: '#swagger-ui' }})</script>"
    )
