"""One operation as the blocks of its section: parameters, body, responses and examples."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from crawler.parse.html.syntax import fence
from crawler.parse.openapi import prose, swagger2
from crawler.parse.openapi.data import Object, mapping, sequence, text
from crawler.parse.openapi.fields import Fields, Shape
from crawler.parse.openapi.prose import Piece, code, words
from crawler.parse.openapi.references import References
from crawler.parse.openapi.sharing import Sharing

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")

_SAMPLE_KEYS = ("x-codeSamples", "x-code-samples")
_SCHEMA_KEYWORDS = ("deprecated", "style", "explode")  # a parameter has these beside its schema
_SHORT_SECURITY = 200


class Operation(NamedTuple):
    """A method of a path or of a webhook."""

    method: str
    path: str
    declared: Object
    path_item: Object
    is_webhook: bool = False

    @property
    def heading(self) -> str:
        return " ".join(f"{self.method.upper()} {text(self.path)}".split())

    @property
    def tags(self) -> list[str]:
        return list(filter(None, map(text, sequence(self.declared.get("tags")))))


def operations_of(paths: Any, references: References, *, are_webhooks: bool = False) -> Iterator[Operation]:
    for path, value in mapping(references.followed(paths)).items():
        item = mapping(references.followed(value))
        declared = {key: item[key] for key in item if key in METHODS} | mapping(
            item.get("additionalOperations")
        )
        if not declared and references.target(value):
            declared = {"": {}}  # its file was not read, as the item's description says
        for method, operation in () if path.startswith("x-") else declared.items():
            yield Operation(method, path, mapping(references.followed(operation)), item, are_webhooks)


class OperationWriter:
    """Writes the operations of one specification."""

    def __init__(self, references: References, sharing: Sharing, fields: Fields) -> None:
        self._references = references
        self._sharing = sharing
        self._fields = fields
        usual = _requirements(references.root.get("security"))
        self._usual_security = usual if len(usual) <= _SHORT_SECURITY else ""

    def blocks(self, operation: Operation) -> list[str]:
        """All that stands under the operation's heading."""
        self._sharing.begin(operation.heading)
        return self._blocks(operation)

    def servers(self, declared: Any) -> list[str]:
        """A list item for each server."""
        items = []
        for server in map(mapping, sequence(declared)):
            variables = mapping(server.get("variables")).items()
            inner = [self._fields.shape(schema).item(code(name)) for name, schema in variables]
            items.append(prose.item(code(server.get("url")), self._described(server), inner))
        return items

    def introduction(self, node: Object) -> list[Piece]:
        """A node's description, and its link to further reading."""
        return self._described(node) + self._fields.further_reading(node)

    def _blocks(self, operation: Operation) -> list[str]:
        declared, path_item = operation.declared, operation.path_item
        if place := self._sharing.written_before(declared) if declared else None:
            return [f"As {place}."]
        parameters = self._own_and_inherited(operation)
        if "swagger" in self._references.root:
            declared, parameters = swagger2.upgraded(declared, parameters, self._references)
        summaries = dict.fromkeys(text(node.get("summary")) for node in (declared, path_item))
        opening = [piece for summary in summaries for piece in self._fields.description(summary)]
        described = [*opening, *self.introduction(declared), *self._described(path_item)]
        return [
            *(["**Deprecated.**"] if declared.get("deprecated") is True else []),
            *prose.blocks(described[1:] if described[:1] == described[1:2] else described),
            *self._facts(operation),
            *_labelled("Servers", self.servers(declared.get("servers") or path_item.get("servers"))),
            *self._parameters(parameters),
            *self._shared("**Request body**", declared.get("requestBody"), self._message),
            *self._responses(declared),
            *self._callbacks(declared),
            *self._samples(declared),
        ]

    def _described(self, node: Object) -> list[Piece]:
        return self._fields.description(node.get("description"))

    def _facts(self, operation: Operation) -> list[str]:
        declared = operation.declared
        security = _requirements(declared["security"]) or "none" if "security" in declared else None
        facts = {
            "Operation ID": code(declared["operationId"]) if declared.get("operationId") else "",
            "Also under": ", ".join(map(words, operation.tags[1:])),
            "Authentication": security or ("" if operation.is_webhook else self._usual_security),
        }
        line = " ".join(f"{label}: {value}." for label, value in facts.items() if value)
        return [line] if line else []

    def _own_and_inherited(self, operation: Operation) -> list[Object]:
        """The parameters of the path, but where the operation has its own of the same name and place."""
        found = {}
        for node in operation.path_item, operation.declared:
            for value in sequence(self._references.followed(node.get("parameters"))):
                parameter = mapping(self._references.followed(value))
                target = self._references.target(value)
                place = target and self._sharing.written_before(target.value or value, however_large=True)
                if place:
                    kept = {key: parameter[key] for key in ("name", "in", "required") if key in parameter}
                    parameter = kept | {"description": f"As {place}."}
                found[text(parameter.get("name")), text(parameter.get("in"))] = parameter
        return list(found.values())

    def _parameters(self, parameters: list[Object]) -> list[str]:
        by_place: dict[str, list[str]] = {}
        for parameter in parameters:
            place = words(parameter.get("in")) or "other"
            by_place.setdefault(place, []).append(self._parameter(text(parameter.get("name")), parameter))
        labelled = (_labelled(f"{place.capitalize()} parameters", items) for place, items in by_place.items())
        return [block for blocks in labelled for block in blocks]

    def _parameter(self, name: str, parameter: Object) -> str:
        """The list item of a parameter or a header."""
        media = mapping(next(iter(mapping(parameter.get("content")).values()), None))
        beside = {key: parameter[key] for key in _SCHEMA_KEYWORDS if key in parameter}
        # Swagger 2.0 has the schema's keywords on the parameter itself.
        schema = parameter.get("schema") or media.get("schema") or swagger2.schema_of(parameter)
        shape = self._fields.shape(mapping(schema) | beside, name, depth=1)
        shape.description = prose.joined(
            [self._described(parameter), shape.description, self._examples(parameter | media)]
        )
        return shape.item(code(name), parameter.get("required") is True or parameter.get("in") == "path")

    def _shared(self, label: str, value: Any, write: Callable[[str, Object], list[str]]) -> list[str]:
        """The blocks of a body or response, or a pointer to where the same was written before."""
        if value is None:
            return []
        target = self._references.target(value)
        if target and target.value and (place := self._sharing.written_before(target.value)):
            return [f"{label}: {words(target.name)}, as {place}."]
        return write(label, mapping(self._references.followed(value)))

    def _responses(self, declared: Object) -> Iterator[str]:
        for status, value in mapping(self._references.followed(declared.get("responses"))).items():
            if not status.startswith("x-"):
                yield from self._shared(f"**Response {words(status)}**", value, self._message)

    def _message(self, label: str, message: Object) -> list[str]:
        """A request's body or a response."""
        label += " (required)" if message.get("required") is True else ""
        blocks = _opened_by(label, self._described(message))
        for media_types, media in _by_schema(mapping(message.get("content"))):
            shape = self._fields.shape(media.get("schema", media.get("itemSchema")))
            shape.description += self._examples(media, media_types[0])
            blocks += schema_blocks(", ".join(map(code, media_types)), shape)
        headers = mapping(self._references.followed(message.get("headers"))).items()
        items = [self._header(name, value) for name, value in headers]
        links = mapping(message.get("links")).items()
        return [*blocks, *_labelled("Headers", items), *_labelled("Links", [self._link(*x) for x in links])]

    def _header(self, name: str, value: Any) -> str:
        target = self._references.target(value)
        if target and target.value and (place := self._sharing.written_before(target.value)):
            return f"- {code(name)}: As {place}."
        return self._parameter(name, mapping(self._references.followed(value)))

    def _link(self, name: str, value: Any) -> str:
        link = mapping(self._references.followed(value))
        given = [f"- {code(key)}: {code(item)}" for key, item in mapping(link.get("parameters")).items()]
        goal = code(link.get("operationId") or link.get("operationRef") or name)
        return prose.item(f"{code(name)} leads to {goal}", self._described(link), given)

    def _examples(self, holder: Object, media_type: str = "") -> list[Piece]:
        single = holder.get("example", holder.get("x-example"))
        found = [] if single is None else prose.example(single, media_type=media_type)
        for name, value in mapping(self._references.followed(holder.get("examples"))).items():
            example, target = self._references.followed(value), self._references.target(value)
            title = words(mapping(example).get("summary")) or words(name)
            label = "Example" if title.lower() in ("default", "example") else f"Example ({title})"
            if target and target.value and (place := self._sharing.written_before(target.value)):
                found.append(Piece(f"{label}: as {place}."))
                continue
            given = (
                example[key] for key in ("value", "dataValue", "externalValue") if key in mapping(example)
            )
            found += self._described(mapping(example)) + prose.example(
                next(given, example), label, media_type
            )
        return found

    def _callbacks(self, declared: Object) -> Iterator[str]:
        for name, paths in mapping(declared.get("callbacks")).items():
            for callback in operations_of(paths, self._references, are_webhooks=True):
                yield f"**Callback {words(name)}**: {code(callback.heading)}"
                # A callback's own callbacks could lead back to it.
                inner = callback.declared
                yield from self._blocks(callback._replace(declared=inner | {"callbacks": None}))

    def _samples(self, declared: Object) -> Iterator[str]:
        for value in (sample for key in _SAMPLE_KEYS for sample in sequence(declared.get(key))):
            yield from self._shared("**Code sample**", value, self._sample)

    def _sample(self, label: str, sample: Object) -> list[str]:
        source = self._references.followed(sample.get("source"))
        language = "".join(text(sample.get("lang")).lower().replace("`", "").split())
        listing = text(source) or text(mapping(source).get("description")) or text(sample.get("description"))
        return [f"{label}: {words(sample.get('label') or sample.get('lang'))}", fence(listing, language)]


def schema_blocks(label: str, shape: Shape) -> list[str]:
    """A whole schema: a line with its type and description, its fields, then its examples."""
    summary = shape.summary()
    label = f"{label} ({summary})" if label and summary else label or summary
    is_example = (piece.markdown.startswith("Example") for piece in shape.description)
    cut = next((index for index, found in enumerate(is_example) if found), len(shape.description))
    fields = ["\n".join(shape.children)] if shape.children else []
    return [*_opened_by(label, shape.description[:cut]), *fields, *prose.blocks(shape.description[cut:])]


def _opened_by(label: str, description: list[Piece]) -> list[str]:
    blocks = prose.blocks(description)
    if label and description and description[0].is_paragraph:
        return [f"{label}: {blocks[0]}", *blocks[1:]]
    return [label, *blocks] if label else blocks


def _labelled(label: str, items: list[str]) -> list[str]:
    return [f"**{label}**", "\n".join(items)] if items else []


def _by_schema(content: Object) -> list[tuple[list[str], Object]]:
    """Media types that follow each other with the same schema and examples are written once."""
    groups: list[tuple[list[str], Object]] = []
    for media_type, media in content.items():
        if groups and groups[-1][1] == mapping(media):
            groups[-1][0].append(media_type)
        else:
            groups.append(([media_type], mapping(media)))
    return groups


def _requirements(security: Any) -> str:
    """Security requirements in words, as "`key` and `secret`, or `oauth` (`read`)"."""
    options = []
    for requirement in map(mapping, sequence(security)):
        scoped = (
            (code(name), ", ".join(map(code, sequence(scopes)))) for name, scopes in requirement.items()
        )
        options.append(" and ".join(f"{name} ({scopes})" if scopes else name for name, scopes in scoped))
    return ", or ".join(option or "none" for option in options)
