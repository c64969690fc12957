"""A tiny embedding model, in which the words of one group have one vector."""

import json
import struct

GROUPS = ("science research laboratory", "physics quantum boson", "music songs violin 琴", "sport football goalkeeper")


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _message(*fields):
    """In the wire format of protobuf, from pairs of a field's number and its value."""
    written = b""
    for number, value in fields:
        data = value.encode() if isinstance(value, str) else value
        is_number = isinstance(data, int)
        written += _number(number << 3 | (0 if is_number else 2)) + (
            _number(data) if is_number else _number(len(data)) + data
        )
    return written


def model_files(groups=GROUPS, output="last_hidden_state"):
    """By path. A word of no group has a vector of zeros."""
    places = {"[UNK]": None} | {word: place for place, group in enumerate(groups) for word in group.split()}
    rows = [float(place == column) for place in places.values() for column in range(len(groups))]
    table = _message(
        (1, len(places)), (1, len(groups)), (2, 1), (8, "table"), (9, struct.pack(f"<{len(rows)}f", *rows))
    )
    node = _message((1, "table"), (1, "input_ids"), (2, output), (4, "Gather"))
    ids, vectors = (
        _message((1, name), (2, _message((1, _message((1, kind)))))) for name, kind in (("input_ids", 7), (output, 1))
    )
    graph = _message((1, node), (2, "tiny"), (5, table), (11, ids), (12, vectors))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": {word: row for row, word in enumerate(places)}},
    }  # fmt: skip
    return {
        "onnx/model.onnx": _message((1, 8), (7, graph), (8, _message((2, 13)))),
        "tokenizer.json": json.dumps(tokenizer).encode(),
    }


def write_model(folder, files=None):
    for name, data in (files or model_files()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return str(folder)
