import json
import random

import pytest
import yaml

import crawler
from crawler.models import Failure, FilesNeeded, Refusal, Response
from crawler.parse.page import extract
from crawler.reasons import Reason
from tests.support.specs import ref, spec, takes

URL = "https://a.test/api/spec"
STRING = {"type": "string"}


def read(source, **options):
    return extract(source.encode(), URL, **options)


def fields(schema, schemas=None):
    """What is written of a request's schema."""
    markdown = read(spec({"/a": {"post": takes(schema)}}, schemas)).markdown
    return markdown.partition("**Request body**\n\n")[2].partition("\n\n")[2].strip()


def test_an_operation_is_a_section_that_its_chunks_cite():
    invoice = {
        "type": "object",
        "required": ["amount"],
        "properties": {"amount": {"type": "integer", "default": 0}},
    }
    operation = takes(
        ref("Invoice"),
        summary="Create an invoice",
        tags=["Invoices"],
        deprecated=True,
        security=[{"key": []}],
        parameters=[
            {"name": "dry", "in": "query", "description": "Only check.", "schema": {"type": "boolean"}}
        ],
        responses={"201": {"description": "Made.", "content": {"application/json": {"example": {"id": 7}}}}},
    )
    inherited = [{"name": "shop", "in": "path", "schema": STRING}]
    source = spec({"/{shop}/invoices": {"parameters": inherited, "post": operation}}, {"Invoice": invoice})
    page = crawler.extract(source, URL)
    assert (page.title, page.format) == ("Billing", "openapi")
    assert page.markdown.strip().split("\n\n")[2:] == [
        "### POST /{shop}/invoices",
        "**Deprecated.**",
        "Create an invoice",
        "Authentication: `key`.",
        "**Path parameters**",
        "- `shop` (string, required)",
        "**Query parameters**",
        "- `dry` (boolean): Only check.",
        "**Request body**",
        "`application/json` (Invoice object)",
        "- `amount` (integer, required, default: `0`)",
        "**Response 201**: Made.",
        "`application/json`",
        "Example:",
        '```json\n{"id": 7}\n```',
    ]
    [chunk] = crawler.chunk(page)
    assert chunk.section == "Billing > Invoices > POST /{shop}/invoices"
    assert chunk.anchor == "/paths/~1{shop}~1invoices/post"
    assert read(yaml.safe_dump(json.loads(source), sort_keys=False)).markdown == page.markdown


def test_swagger_2_reads_as_openapi_3_does():
    old = {
        "swagger": "2.0",
        "info": {"title": "Billing"},
        "host": "api.a.test",
        "basePath": "/v1",
        "definitions": {"Pet": {"properties": {"name": STRING}}},
        "paths": {
            "/a": {
                "put": {"parameters": [{"in": "body", "name": "b", "schema": {"$ref": "#/definitions/Pet"}}]},
                "post": {
                    "parameters": [{"in": "formData", "name": "n", "type": "integer", "required": True}],
                    "responses": {"200": {"description": "Done", "schema": {"$ref": "#/definitions/Pet"}}},
                },
            }
        },
    }
    markdown = read(json.dumps(old)).markdown
    assert "- `https://api.a.test/v1`" in markdown
    assert "- `n` (integer, required)" in markdown
    assert markdown.count("`application/json` (Pet object)\n\n- `name` (string)") == 2


def test_servers_security_webhooks_and_unused_schemas_are_written():
    flows = {"implicit": {"authorizationUrl": "https://a.test/auth", "scopes": {"read": "See all"}}}
    markdown = read(
        spec(
            servers=[{"url": "https://{zone}.a.test", "variables": {"zone": {"default": "eu"}}}],
            webhooks={"paid": {"post": {"summary": "Sent on payment"}}},
            components={
                "securitySchemes": {"login": {"type": "oauth2", "flows": flows}},
                "schemas": {"Spare": {"type": "string", "description": "Used by nothing."}},
            },
        )
    ).markdown
    assert "- `https://{zone}.a.test`\n  - `zone` (default: `eu`)" in markdown
    assert "    - Scope `read`: See all" in markdown
    assert "## Webhooks\n\n### POST paid\n\nSent on payment" in markdown
    assert "### Spare\n\nstring: Used by nothing." in markdown


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"anyOf": [STRING, {"type": "null"}], "title": "X"}, "- `x` (string, nullable)"),
        ({"oneOf": [STRING, {"type": "integer"}]}, "- `x` (string or integer)"),
        (
            {"type": "array", "items": {"type": "string", "enum": ["a", ""]}},
            '- `x` (array of string): Values: `a`, `""`.',
        ),
        (ref("Cat") | {"description": "A pet."}, "- `x` (Cat object): A pet.\n  - `lives` (integer)"),
        (
            {"allOf": [ref("Cat"), {"required": ["lives"], "properties": {"name": STRING}}]},
            "- `x` (Cat object)\n  - `lives` (integer, required)\n  - `name` (string)",
        ),
        (
            {"oneOf": [ref("Cat"), STRING]},
            "- `x` (Cat object or string)\n  - One of:\n    - Option 1 (Cat object)\n"
            "      - `lives` (integer)\n    - Option 2 (string)",
        ),
        ({"additionalProperties": STRING}, "- `x` (object)\n  - Any other key (string)"),
        (
            {"description": "<p>Send <code>a</code>.</p><p>As <token>.</p>"},
            "- `x` (any): Send `a`. As \\<token>.",
        ),
        ({"description": "# Use\n```\nopen"}, "- `x` (any): **Use**\n\n  ```\n  open\n  ```"),
        (ref("Gone"), "- `x` (Gone): Refers to `#/components/schemas/Gone`, which does not exist."),
    ],
)
def test_a_field_is_one_line(schema, expected):
    cat = {"type": "object", "properties": {"lives": {"type": "integer"}}}
    assert fields({"properties": {"x": schema}}, {"Cat": cat}).partition("\n\n## Schemas")[0] == expected


def test_cycles_end():
    node = {"type": "object", "properties": {"next": ref("Node"), "loop": ref("Loop")}}
    written = fields(ref("Node"), {"Node": node, "Loop": {"allOf": [ref("Loop")]}})
    assert written.startswith("- `next` (Node object)\n- `loop` (Loop)")
    assert "### Node" in written


def test_shared_schemas_do_not_multiply_and_none_is_lost():
    def sized(count):
        schemas = {
            f"S{n}": {
                "description": f"About {n}.",
                "properties": {f"f{k}": ref(f"S{n + 1 + k}") for k in range(6)},
            }
            for n in range(count)
        }
        return read(spec({f"/{n}": {"post": takes(ref("S0"))} for n in range(count)}, schemas)).markdown

    small, large = sized(30), sized(60)
    assert len(large) < 3 * len(small)
    assert all(f"About {n}." in large for n in range(60))


def test_a_large_shared_response_is_written_once():
    paths = {f"/{n}": {"get": {"responses": {"404": {"$ref": "#/components/responses/Gone"}}}} for n in "ab"}
    markdown = read(spec(paths, components={"responses": {"Gone": {"description": "Long. " * 500}}})).markdown
    assert markdown.count("Long.") == 500
    assert "**Response 404**: Gone, as under `GET /a`." in markdown


def test_yaml_values_stay_as_they_are_written():
    markdown = read(
        "openapi: 3.0.0\ninfo: {title: T, version: 1.10}\nx: &base {type: string}\npaths:\n  /a:\n    get:\n"
        "      parameters:\n"
        "      - {name: on, in: query, schema: {<<: *base, enum: [no, 12:30, 2024-01-02, 010]}}\n"
        "      responses: {200: {description: !!python/name:os.system Fine}}\n"
    ).markdown
    assert "Version: 1.10" in markdown
    assert "- `on` (string): Values: `no`, `12:30`, `2024-01-02`, `010`." in markdown
    assert "**Response 200**: Fine" in markdown


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("source", "reason", "detail"),
    [
        ("openapi: 3.0.0\npaths:\n  /a: [\n", Reason.UNREADABLE, "not valid YAML at line 4"),
        ('{"openapi": "3.0.0",\n"paths": {"/a" {}}}', Reason.UNREADABLE, "not valid JSON at line 2"),
        ('{"swaggerVersion": "1.2"}', Reason.UNREADABLE, "OpenAPI 1.2"),
        ('{"openapi": "3.0.0", "paths": [1]}', Reason.UNREADABLE, "paths"),
        (f"openapi: 3.0.0\na0: &a0 lol\n{ALIASES}", Reason.TOO_COMPLEX, "aliases"),
        ("openapi: 3.0.0\na: " + "[" * 300 + "]" * 300, Reason.TOO_COMPLEX, "nested"),
        ('{"dependencies": {"swagger": "2.0"}}', Reason.NOT_TEXT, "version"),
    ],
    ids=range(7),
)
def test_a_broken_file_says_what_is_wrong(source, reason, detail):
    with pytest.raises(Refusal, match=detail) as caught:
        read(source)
    assert caught.value.failure.reason is reason


def test_values_of_the_wrong_type_are_read_or_refused():
    inner = {
        "properties": {"a": {"oneOf": [ref("A"), STRING], "enum": ["x"], "items": STRING}},
        "required": ["a"],
    }
    media = {"a/b": {"schema": inner, "examples": {"e": {"value": 1}}}}
    response = {"content": media, "headers": {"h": {"schema": STRING}}, "links": {"l": {"operationId": "x"}}}
    operation = takes(
        ref("A"), tags=["t"], parameters=[{"name": "p", "in": "query"}], responses={"200": response}
    )
    source = spec({"/a": {"get": operation}}, {"A": inner}, servers=[{"url": "/"}], security=[{"k": ["s"]}])
    chance, read_count = random.Random(0), 0
    for _ in range(300):
        node = root = json.loads(source)
        key = chance.choice(list(root)[1:])
        while isinstance(node[key], dict | list) and node[key] and chance.random() < 0.85:
            node = node[key]
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = chance.choice([None, 1, True, "", "x", [], [[1]], {}, {"$ref": 1}, {"$ref": "#"}])
        try:
            read_count += bool(read(json.dumps(root)).markdown)
        except Refusal as refusal:
            assert refusal.failure.reason is Reason.UNREADABLE
    assert read_count > 250


def test_other_files_are_asked_for_and_one_that_fails_is_named():
    source = spec({"/a": {"$ref": "paths/a.yaml"}})
    a, b = "https://a.test/api/paths/a.yaml", "https://a.test/api/b.json"
    files = {a: Response(a, 200, {}, json.dumps({"post": takes({"$ref": "../b.json#/B"})}).encode())}
    for given, needed in ({}, a), (files, b):
        with pytest.raises(FilesNeeded) as caught:
            read(source, files=given)
        assert caught.value.addresses == (needed,)
    whole = read(source, files=files | {b: Response(b, 200, {}, b"B: {properties: {size: {type: number}}}")})
    assert "- `size` (number)" in whole.markdown
    assert not whole.incomplete
    partial = read(source, files=files | {b: Failure(Reason.NOT_FOUND)})
    assert "Defined in `../b.json#/B`, which was not read (not_found)." in partial.markdown
    assert partial.incomplete
    assert read(source).incomplete


MINTLIFY_FORM = """paths:
  path: /invoices
  method: post
  request:
    body:
      application/json:
        schemaArray:
          - {type: object, properties: {sum: {allOf: [{type: number}]}}, requiredProperties: [sum]}"""
EMBEDDED = spec(
    {"/invoices": {"post": takes({"required": ["sum"], "properties": {"sum": {"type": "number"}}})}}
)


@pytest.mark.parametrize(
    "listing",
    [
        f"## OpenAPI\n\n````yaml post /invoices\n{yaml.safe_dump(json.loads(EMBEDDED))}````",
        f"## OpenAPI\n\n````yaml post /invoices\n{MINTLIFY_FORM}\n````",
        f"## OpenAPI Specification\n\n```yaml\n{yaml.safe_dump(json.loads(EMBEDDED))}```",
        f"# OpenAPI definition\n\n```json\n{json.dumps(json.loads(EMBEDDED), indent=2)}\n```",
        f"## POST /invoices\n\n```json\n{json.dumps(json.loads(EMBEDDED), separators=',:')}\n```",
    ],
    ids=["mintlify", "older mintlify", "fern", "readme", "gitbook"],
)
def test_a_spec_in_a_markdown_copy_is_written_out(listing):
    page = read(f"# Create\n\nWords.\n\n{listing}\n", content_type="text/markdown")
    assert page.markdown == (
        "# Create\n\nWords.\n\n## POST /invoices\n\n**Request body**\n\n`application/json` (object)\n\n"
        "- `sum` (number, required)"
    )


def test_a_listing_that_teaches_openapi_stays():
    text = f"# Guide\n\n## OpenAPI\n\nWrite this:\n\n```yaml\n{yaml.safe_dump(json.loads(EMBEDDED))}```"
    assert read(text, content_type="text/plain").markdown == text
