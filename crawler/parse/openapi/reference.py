"""A whole specification as an API reference: its introduction, its operations by tag, then its schemas."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawler.models import Refusal
from crawler.parse.html import syntax
from crawler.parse.openapi import prose, swagger2
from crawler.parse.openapi.data import Object, mapping, sequence, size_of, text
from crawler.parse.openapi.fields import Fields
from crawler.parse.openapi.operations import Operation, OperationWriter, operations_of, schema_blocks
from crawler.parse.openapi.prose import code, words
from crawler.parse.openapi.references import References, Target
from crawler.parse.openapi.sharing import Sharing
from crawler.parse.openapi.viewers import Viewer
from crawler.reasons import Reason

_SCHEME_FACTS = {
    "scheme": "scheme",
    "bearerFormat": "format",
    "in": "in",
    "name": "name",
    "flow": "flow",
    "authorizationUrl": "authorization URL",
    "tokenUrl": "token URL",
    "refreshUrl": "refresh URL",
    "openIdConnectUrl": "discovery URL",
}


class Block(NamedTuple):
    """A block of Markdown. A heading has the fragment that lands on it."""

    markdown: str
    anchor: str | None = None


def is_spec(value: Any) -> bool:
    """Whether a value says that it is an OpenAPI document, of whatever version."""
    return bool(re.match(r"\d", _version(mapping(value))))


def _version(root: Object) -> str:
    return text(root.get("openapi") or root.get("swagger") or root.get("swaggerVersion"))


class Reference:
    """Writes one specification. Raises Refusal for a version that is not known."""

    def __init__(self, references: References, viewer: Viewer) -> None:
        self._root = root = references.root
        if not _version(root).startswith(("2", "3")):
            raise Refusal(Reason.UNREADABLE, f"OpenAPI {_version(root)[:20]}; versions 2 and 3 are read")
        if not isinstance(root.get("paths") or {}, dict):
            raise Refusal(Reason.UNREADABLE, "its `paths` is not an object")
        self._references = references
        self._viewer = viewer
        self._sharing = Sharing(size_of(root))
        self._fields = Fields(references, self._sharing)
        self._writer = OperationWriter(references, self._sharing, self._fields)
        self._info = self._part(root, "info")
        self._components = self._part(root, "components")
        schemas = self._part(self._components, "schemas") | self._part(root, "definitions")
        self._schemas = [self._declared(name, value) for name, value in schemas.items()]
        for schema in self._schemas:
            self._sharing.name(schema)  # so that no other schema takes a declared name
        webhooks = root.get("webhooks") or root.get("x-webhooks")
        self.operations = [
            *operations_of(root.get("paths"), references),
            *operations_of(webhooks, references, are_webhooks=True),
        ]
        self.title = " ".join(text(self._info.get("title")).split())
        self.has_schemas = bool(schemas)

    def whole(self, title: str) -> Iterator[Block]:
        """The reference as a page under `title`."""
        yield _heading(1, title)
        self._sharing.begin(title)
        introduction = self._writer.introduction(self._root | self._info)
        opening = self._fields.description(self._info.get("summary")) + introduction
        yield from map(Block, [*self._about(), *prose.blocks(opening, top_level=2)])
        for name, items in ("Servers", self._servers()), ("Authentication", self._security_schemes()):
            if items:
                yield from (_heading(2, name), Block("\n".join(items)))
        yield from self._by_tag()
        yield from self._schema_sections(2)

    def excerpt(self, level: int) -> Iterator[Block]:
        """The operations alone, for a page that has its own introduction. Their headings get `level`."""
        for operation in self.operations:
            yield from self._operation(operation, level)
        for name, items in ("Servers", self._servers()), ("Authentication", self._security_schemes()):
            if items:
                yield from (Block(f"**{name}**"), Block("\n".join(items)))
        yield from self._schema_sections(level)

    def _part(self, node: Object, key: str) -> Object:
        return mapping(self._references.followed(node.get(key)))

    def _declared(self, name: str, value: Any) -> Target:
        """A schema that only points to its own file is that file's schema, under the declared name."""
        target = self._references.target(value)
        is_elsewhere = target and target.value and len(value) == 1 and not value["$ref"].startswith("#")
        return Target(text(name), target.value if target and is_elsewhere else value)

    def _about(self) -> list[str]:
        info = self._info
        facts = {
            "Version": words(info.get("version")),
            "Contact": ", ".join(filter(None, map(words, mapping(info.get("contact")).values()))),
            "License": ", ".join(filter(None, map(words, mapping(info.get("license")).values()))),
            "Terms of service": words(info.get("termsOfService")),
        }
        items = [f"- {label}: {value}" for label, value in facts.items() if value]
        return ["\n".join(items)] if items else []

    def _servers(self) -> list[str]:
        declared = self._references.followed(self._root.get("servers"))
        return self._writer.servers(declared or swagger2.servers(self._root))

    def _security_schemes(self) -> list[str]:
        schemes = self._part(self._components, "securitySchemes") | self._part(
            self._root, "securityDefinitions"
        )
        return [self._scheme(name, self._part(schemes, name)) for name in schemes]

    def _scheme(self, name: str, scheme: Object) -> str:
        """The list item of a security scheme, or of one of its OAuth flows."""
        facts = [f"{label}: {code(scheme[key])}" for key, label in _SCHEME_FACTS.items() if scheme.get(key)]
        summary = ", ".join(filter(None, [words(scheme.get("type")), *facts]))
        inner = [self._scheme(flow, mapping(value)) for flow, value in mapping(scheme.get("flows")).items()]
        for scope, meaning in mapping(scheme.get("scopes")).items():
            inner.append(prose.item(f"Scope {code(scope)}", self._fields.description(meaning)))
        label = f"{code(name)} ({summary})" if summary else code(name)
        return prose.item(label, self._fields.description(scheme.get("description")), inner)

    def _by_tag(self) -> Iterator[Block]:
        """Each operation stands once, under its first tag."""
        declared = sequence(self._references.followed(self._root.get("tags")))
        tags = {text(tag.get("name")): tag for tag in map(mapping, map(self._references.followed, declared))}
        groups: dict[str, list[Operation]] = {"": [], **{name: [] for name in tags}}
        webhooks = [operation for operation in self.operations if operation.is_webhook]
        for operation in self.operations:
            if not operation.is_webhook:
                groups.setdefault(next(iter(operation.tags), ""), []).append(operation)
        for name, operations in groups.items():
            tag = tags.get(name, {})
            self._sharing.begin(name)
            introduction = prose.blocks(self._writer.introduction(tag), top_level=3)
            if name and (operations or introduction):
                yield _heading(2, text(tag.get("x-displayName")) or name, self._viewer.tag(name))
            yield from map(Block, introduction)
            for operation in operations:
                yield from self._operation(operation, 3 if name else 2)
        if webhooks:
            yield _heading(2, "Webhooks")
        for operation in webhooks:
            yield from self._operation(operation, 3)

    def _operation(self, operation: Operation, level: int) -> Iterator[Block]:
        yield _heading(level, operation.heading, self._viewer.operation(operation))
        yield from map(Block, self._writer.blocks(operation))

    def _schema_sections(self, level: int) -> Iterator[Block]:
        sections = {}
        for schema in self._sharing.owed(self._schemas):
            name = self._sharing.name(schema)
            sections[name] = schema_blocks("", self._fields.shape(schema.value, name)) or ["Any value."]
        if sections:
            yield _heading(level, "Schemas")
        for name in sorted(sections):
            yield _heading(level + 1, name, self._viewer.schema(name))
            yield from map(Block, sections[name])


def _heading(level: int, title: str, anchor: str | None = None) -> Block:
    return Block(syntax.heading(min(level, 6), words(title)), anchor)
