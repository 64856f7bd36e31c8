"""Tiny ONNX models, written as protobuf by hand, that look each token up in a table."""

import json

import numpy as np

WORDS = ["[UNK]", "a", "dough", "cookies"]
TABLE = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 4], [2, -3, 1]], dtype="<f4")
FLOAT, INT32, INT64 = 1, 6, 7


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _message(*fields):
    """Encode (field number, value) pairs."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _number(number << 3) + _number(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _number(number << 3 | 2) + _number(len(data)) + data
    return encoded


def _value(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def model_files(inputs=("input_ids",), kind=INT64, weights_in=None, table=TABLE):
    """The files of a model by name. `weights_in` names a file beside the graph that holds the table."""
    external = [(13, _message((1, "location"), (2, weights_in or ""))), (14, 1)]
    data = external if weights_in else [(9, table.tobytes())]
    tensor = _message(*((1, size) for size in table.shape), (2, FLOAT), (8, "table"), *data)
    gather = _message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))
    declared = [(11, _value(name, kind)) for name in inputs]
    graph = _message((1, gather), (2, "lookup"), (5, tensor), *declared, (12, _value("states", FLOAT)))
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    return {
        "onnx/model.onnx": _message((1, 8), (7, graph), (8, _message((2, 13)))),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        **({f"onnx/{weights_in}": table.tobytes()} if weights_in else {}),
    }


def write_model(folder, **options):
    for name, data in model_files(**options).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return str(folder)
