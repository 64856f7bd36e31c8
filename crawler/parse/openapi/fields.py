"""A schema as a list with one line for each field: name, type, whether it is required, default."""

import re
from dataclasses import dataclass, field
from typing import Any

from crawler.parse.openapi import prose
from crawler.parse.openapi.data import Object, mapping, sequence, text
from crawler.parse.openapi.prose import Piece, code, words
from crawler.parse.openapi.references import References
from crawler.parse.openapi.sharing import Sharing

_FLAGS = {
    "nullable": "nullable",
    "x-nullable": "nullable",
    "deprecated": "deprecated",
    "readOnly": "read-only",
    "writeOnly": "write-only",
    "uniqueItems": "unique items",
}
_VALUES = {
    "default": "default",
    "const": "always",
    "format": "format",
    "contentMediaType": "media type",
    "contentEncoding": "encoding",
    "minimum": "minimum",
    "exclusiveMinimum": "exclusive minimum",
    "maximum": "maximum",
    "exclusiveMaximum": "exclusive maximum",
    "multipleOf": "multiple of",
    "minLength": "min length",
    "maxLength": "max length",
    "pattern": "pattern",
    "minItems": "min items",
    "maxItems": "max items",
    "minProperties": "min fields",
    "maxProperties": "max fields",
    "dependentRequired": "required together",
    "style": "style",
    "explode": "explode",
    "collectionFormat": "list format",
}
_INNER_SCHEMAS = {
    "additionalProperties": "Any other key",
    "unevaluatedProperties": "Any other key",
    "propertyNames": "Each key",
    "contains": "At least one item",
    "not": "Not",
    "if": "If",
    "then": "Then",
    "else": "Otherwise",
}
_KEYED_SCHEMAS = {"patternProperties": "Keys that match", "dependentSchemas": "Together with"}
_CHOICES = {"oneOf": "One of", "anyOf": "Any of"}
_ENUM_NOTES = ("x-enumDescriptions", "x-enum-descriptions")
_NOT_A_LETTER = re.compile(r"[\W_]+")


@dataclass(slots=True)
class Shape:
    """What there is to say of a schema."""

    type: str
    facts: list[str]
    description: list[Piece]
    children: list[str]  # list items

    def summary(self, required: bool = False) -> str:
        return ", ".join(filter(None, [self.type, "required" * required, *self.facts]))

    def item(self, label: str, required: bool = False) -> str:
        summary = self.summary(required)
        return prose.item(f"{label} ({summary})" if summary else label, self.description, self.children)


@dataclass(slots=True)
class _Merged:
    """A schema together with all that its `$ref` and `allOf` bring in."""

    keywords: Object = field(default_factory=dict)
    names: list[str] = field(default_factory=list)  # of the shared schemas that it is made of
    only_named: list[str] = field(default_factory=list)  # those of them that are written elsewhere
    descriptions: list[Any] = field(default_factory=list)
    properties: dict[str, list[Any]] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    choices: list[tuple[str, list[Any]]] = field(default_factory=list)


class Fields:
    """Describes the schemas of one specification."""

    def __init__(self, references: References, sharing: Sharing) -> None:
        self._references = references
        self._sharing = sharing
        self._descriptions: dict[str, list[Piece]] = {}

    def description(self, value: Any) -> list[Piece]:
        """The blocks of a description, which may be a reference to one."""
        followed = self._references.followed(value)
        if self._references.target(value) and (place := self._sharing.written_before(followed)):
            return [Piece(f"Described {place}.")]
        written = text(mapping(followed).get("description", followed))
        if written not in self._descriptions:
            self._descriptions[written] = prose.pieces(written, self._references.url)
        return list(self._descriptions[written])

    def further_reading(self, node: Object) -> list[Piece]:
        further = mapping(node.get("externalDocs"))
        label, url = text(further.get("description")) or "See also", text(further.get("url"))
        return self.description(f"{label}: <{url}>") if url else []

    def shape(self, schema: Any, name: str = "", depth: int = 0) -> Shape:
        """Describe the schema of the field `name`, which lies `depth` fields down."""
        if schema is False:
            return Shape("not allowed", [], [], [])
        merged = _Merged()
        self._merge(schema, merged, depth)
        keywords = merged.keywords
        shape = Shape(_type(merged), _facts(keywords), self._said(merged, name), [])
        if merged.properties:
            shape.children += [f"- All fields of {words(other)}" for other in merged.only_named]
        self._add_items(shape, keywords, depth)
        self._add_properties(shape, merged, depth + 1)
        for label, options in merged.choices:
            self._add_choice(shape, label, options, depth)
        return shape

    def _merge(self, schema: Any, merged: _Merged, depth: int, *, is_named: bool = False) -> None:
        node = mapping(schema)
        if target := self._references.target(node):
            name = target.name if target.problem else self._sharing.name(target)
            merged.names += [] if is_named else [name]
            if target.problem:
                merged.descriptions.append(target.problem)
            elif self._sharing.expands(target, depth):
                self._merge(target.value, merged, depth, is_named=True)
            else:
                merged.only_named.append(name)
                merged.names += [name] if is_named else []
                kept = mapping(target.value).keys() & ("type", "default", "deprecated")
                merged.keywords |= {keyword: target.value[keyword] for keyword in kept}
        for part in sequence(node.get("allOf")):
            self._merge(part, merged, depth, is_named=is_named)
        for keyword, label in _CHOICES.items():
            if options := sequence(node.get(keyword)):
                self._merge_choice(label, options, merged, depth, is_named)
        merged.keywords |= node
        if "description" in node:
            merged.descriptions.insert(0, node["description"])
        if isinstance(node.get("required"), list):
            merged.required += map(text, node["required"])
        for key, value in mapping(self._references.followed(node.get("properties"))).items():
            merged.properties.setdefault(key, []).append(value)

    def _merge_choice(
        self, label: str, options: list[Any], merged: _Merged, depth: int, is_named: bool
    ) -> None:
        """A choice between one schema and null is that schema, made nullable."""
        others = [option for option in options if option not in ({"type": "null"}, {"type": None})]
        if len(others) == 1:
            self._merge(others[0], merged, depth, is_named=is_named)
        else:
            merged.choices.append((label, others))
        if len(others) < len(options):
            merged.keywords["nullable"] = True

    def _said(self, merged: _Merged, name: str) -> list[Piece]:
        """The title, descriptions, allowed values and examples."""
        keywords = merged.keywords
        said = prose.joined(map(self.description, merged.descriptions))
        # Generators make a title out of every name.
        title = text(keywords.get("title"))
        if _letters(title) not in ("", *map(_letters, [name, *merged.names])):
            said.insert(0, Piece(words(title).removesuffix(".") + "."))
        if values := sequence(keywords.get("enum", keywords.get("x-extensible-enum"))):
            said.append(Piece(f"Values: {', '.join(_allowed(values, keywords))}."))
        if discriminator := keywords.get("discriminator"):
            said.append(_discriminator(discriminator))
        said += self.further_reading(keywords)
        examples = keywords.get("examples")
        for value in examples.values() if isinstance(examples, dict) else sequence(examples):
            said += prose.example(value)
        if keywords.get("example") is not None:
            said += prose.example(keywords["example"])
        return said

    def _add_items(self, shape: Shape, keywords: Object, depth: int) -> None:
        items = keywords.get("items")
        by_place = items if isinstance(items, list) else sequence(keywords.get("prefixItems"))
        for place, schema in enumerate(by_place, 1):
            shape.children.append(self.shape(schema, depth=depth + 1).item(f"Item {place}"))
        if isinstance(items, dict) and items:
            each = self.shape(items, depth=depth)
            shape.type += f" of {each.type}" if each.type else ""
            shape.facts += [f"each item: {', '.join(each.facts)}"] if each.facts else []
            shape.description = prose.joined([shape.description, each.description])
            shape.children += each.children

    def _add_properties(self, shape: Shape, merged: _Merged, depth: int) -> None:
        required = dict.fromkeys(merged.required)
        for name, schemas in merged.properties.items():
            inner = self.shape(schemas[0] if len(schemas) == 1 else {"allOf": schemas}, name, depth)
            inner.type = inner.type or "any"
            is_required = name in required or mapping(schemas[-1]).get("required") is True
            shape.children.append(inner.item(code(name), is_required))
        if others := [code(name) for name in required if name not in merged.properties]:
            shape.facts.append(f"requires {' and '.join(others)}")
        for keyword, label in _INNER_SCHEMAS.items():
            if schema := mapping(merged.keywords.get(keyword)):
                shape.children.append(self.shape(schema, depth=depth).item(label))
        for keyword, label in _KEYED_SCHEMAS.items():
            for key, schema in mapping(merged.keywords.get(keyword)).items():
                shape.children.append(self.shape(schema, depth=depth).item(f"{label} {code(key)}"))

    def _add_choice(self, shape: Shape, label: str, options: list[Any], depth: int) -> None:
        """Options that are types and no more share the field's line. Others get a list."""
        shapes = [self.shape(option, depth=depth) for option in options]
        if any(option.facts or option.description or option.children for option in shapes):
            listed = [option.item(f"Option {number}") for number, option in enumerate(shapes, 1)]
            shape.children.append(prose.item(f"{label}:", [], listed))
            kinds = dict.fromkeys(filter(None, (option.type for option in shapes)))
            shape.type = shape.type or (" or ".join(kinds) if len(kinds) <= 3 else "several types")
        elif types := " or ".join(dict.fromkeys(filter(None, (option.type for option in shapes)))):
            shape.type = f"{shape.type}: {types}" if shape.type else types


def _type(merged: _Merged) -> str:
    keywords = merged.keywords
    kinds = [words(kind) or "null" for kind in sequence(keywords.get("type"))]
    if not kinds and (merged.properties or "additionalProperties" in keywords):
        kinds = ["object"]
    elif not kinds and "items" in keywords:
        kinds = ["array"]
    name = " and ".join(map(words, dict.fromkeys(merged.names)))
    # "array" comes last, since the type of its items follows.
    return f"{name} {' or '.join(sorted(kinds, key='array'.__eq__))}".strip()


def _facts(keywords: Object) -> list[str]:
    facts = [label for keyword, label in _FLAGS.items() if keywords.get(keyword) is True]
    facts += [f"{label}: {code(keywords[key])}" for key, label in _VALUES.items() if key in keywords]
    return [*facts, "no other keys"] if keywords.get("additionalProperties") is False else facts


def _allowed(values: list[Any], keywords: Object) -> list[str]:
    """An enum's values, each with the note that an extension gives it."""
    notes: Any = next((keywords[key] for key in _ENUM_NOTES if key in keywords), {})
    by_value = dict(zip(map(str, values), notes, strict=False)) if isinstance(notes, list) else mapping(notes)
    noted = ((code(value), words(by_value.get(str(value)))) for value in values)
    return [f"{value} ({note})" if note else value for value, note in noted]


def _discriminator(declared: Any) -> Piece:
    key = mapping(declared).get("propertyName", declared)
    cases = mapping(mapping(declared).get("mapping")).items()
    named = ", ".join(
        f"{code(value)} for {words(text(schema).rpartition('/')[2])}" for value, schema in cases
    )
    return Piece(f"{code(key)} tells the kind" + (f": {named}." if named else "."))


def _letters(name: str) -> str:
    return _NOT_A_LETTER.sub("", name).lower()
