"""The vocabulary and the tensors of a GGUF file that `convert.py` wrote, without llama.cpp.

gguf's own reader makes several arrays for each of the encoder's 250,000 tokens, which takes 18 s and 0.8 GB.
"""

import mmap
import struct
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_SCALARS, _STRING, _ARRAY = "BbHhIif?  Qqd", 8, 9  # by the format's codes for types
_ALIGNMENT = 32


class Contents(NamedTuple):
    fields: dict[str, Any]
    # Each maps its tensor anew: only the rows in use are read, and they leave memory when the array is dropped.
    tensors: Mapping[str, Callable[[], NDArray[Any]]]


def read_gguf(path: Path) -> Contents:
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def take(layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", data.read(struct.calcsize(f"<{layout}")))

    def value(kind: int) -> Any:
        if kind == _STRING:
            return data.read(int.from_bytes(data.read(8), "little")).decode()
        if kind != _ARRAY:
            return take(_SCALARS[kind])[0]
        inner, count = take("IQ")
        return [value(inner) for _ in range(count)] if inner == _STRING else take(f"{count}{_SCALARS[inner]}")

    *_, tensor_count, field_count = take("4sIQQ")
    fields = {value(_STRING): value(*take("I")) for _ in range(field_count)}
    places = {value(_STRING): take(f"{take('I')[0]}QIQ") for _ in range(tensor_count)}
    start = data.tell() + -data.tell() % _ALIGNMENT
    tensors = {
        name: partial(np.memmap, path, ("<f4", "<f2")[kind], "r", start + offset, tuple(shape[::-1]))
        for name, (*shape, kind, offset) in places.items()
    }
    return Contents(fields, tensors)
