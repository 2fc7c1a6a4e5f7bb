"""The file that holds a model or a stored input: a zip of versioned JSON and plain arrays. Nothing is pickled."""

import hashlib
import io
import json
import zipfile
import zlib
from contextvars import ContextVar
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar, get_origin

import cattrs
import numpy as np
import orjson
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.spool import Stored, opened
from gridwhy.files.text import read_bytes, write_atomic
from gridwhy.files.upgrades import FORMAT, upgrade

_INDEX = "gridwhy.json"
_OPENING_BYTES = 30 + len(_INDEX)  # a zip names its first file after 30 bytes
_FINGERPRINT_OPTIONS = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_SORT_KEYS
_KIND_NAMES = {"rules": "a rule base", "baseline": "a grid baseline", "lines": "a line-fault model"}

Value = TypeVar("Value")

# In the JSON an array is its number in this list.
_arrays: ContextVar[list[Array]] = ContextVar("arrays")


def _set_aside(array: Array) -> int:
    _arrays.get().append(np.asarray(array, order="C"))
    return len(_arrays.get()) - 1


def _is_array(annotation: Any) -> bool:
    return (get_origin(annotation) or annotation) is np.ndarray


_converter = cattrs.Converter(detailed_validation=False)
_converter.register_unstructure_hook(float, float)  # 1 is read back as 1.0, so it is written so
_converter.register_unstructure_hook_func(_is_array, _set_aside)
_converter.register_structure_hook_func(_is_array, lambda number, _: _arrays.get()[number])


def fingerprint(value: Any) -> str:
    """A hash of a tree of dataclasses. Fields at their defaults are left out, so adding such a field changes none."""
    return hashlib.sha256(orjson.dumps(value, _content, _FINGERPRINT_OPTIONS)).hexdigest()


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).reshape(-1).data).hexdigest()]
    if isinstance(value, np.generic):
        return value.item()
    cls: type = type(value)
    own = ((name, getattr(value, name), default) for name, default in _defaults(cls))
    return {name: held for name, held, default in own if not _is_default(held, default)}


@cache
def _defaults(cls: type) -> list[tuple[str, Any]]:
    return [(f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(cls) if f.init]


def _is_default(held: Any, default: Any) -> bool:
    if isinstance(held, np.ndarray) or isinstance(default, np.ndarray):
        return np.array_equal(held, default)
    return default is not MISSING and held == default


def stands_in(child: type, parent: type, field: str) -> None:
    """Let a subclass be stored where its parent is declared. It is known by a field that the parent lacks."""
    readers: dict[type, Any] = {cls: make_dict_structure_fn(cls, _converter) for cls in (child, parent)}
    writers: dict[type, Any] = {cls: make_dict_unstructure_fn(cls, _converter) for cls in (child, parent)}
    _converter.register_structure_hook(parent, lambda data, cls: readers[child if field in data else parent](data, cls))
    _converter.register_unstructure_hook(parent, lambda value: writers[type(value)](value))


def pack(kind: str, value: Any) -> bytes:
    """A tree of dataclasses as bytes. Equal values give equal bytes."""
    data = io.BytesIO()
    write(data, kind, value)
    return data.getvalue()


def write(data: IO[bytes], kind: str, value: Any) -> None:
    arrays: list[Array] = []
    _arrays.set(arrays)
    content = _converter.unstructure(value)
    index = {"format": FORMAT, "kind": kind, "arrays": len(arrays), "content": content}
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(_entry(_INDEX), json.dumps(index, default=lambda scalar: scalar.item()))
        for number, array in enumerate(arrays):
            with archive.open(_entry(f"{number}.npy"), "w") as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
    arrays.clear()


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # no time stamp
    entry.create_system = 3  # nor a trace of the operating system
    return entry


def is_bundle(data: bytes) -> bool:
    """Whether these bytes begin as a bundle does, whole or not. An xlsx workbook is a zip too."""
    return data.startswith(b"PK") and data[:_OPENING_BYTES].endswith(_INDEX.encode())


def unpack(data: Stored, kind: str, cls: type[Value], name: str = "the stored file") -> Value:
    wanted = _KIND_NAMES.get(kind, kind)
    if not is_bundle(opened(data).read(_OPENING_BYTES)):
        raise GridwhyError(f"{name}: this is not a gridwhy file. Give {wanted} that gridwhy saved.")
    arrays: list[Array] = []
    _arrays.set(arrays)
    try:
        with zipfile.ZipFile(opened(data)) as archive:
            if (unpacked := sum(item.file_size for item in archive.infolist())) > len(data):  # someone compressed it
                limits.FILE_MB.check(unpacked / limits.MEGABYTE, f"{name}, unpacked")
            size = archive.getinfo(_INDEX).file_size
            limits.MODEL_INDEX_MB.check(size / limits.MEGABYTE, name)
            with archive.open(_INDEX) as stream:
                index = json.loads(stream.read(size + 1))
            if index["format"] > FORMAT:
                raise GridwhyError(f"{name}: saved by a newer gridwhy (format {index['format']}). Upgrade gridwhy.")
            if index["kind"] != kind:
                raise GridwhyError(
                    f"{name}: this is {_KIND_NAMES.get(index['kind'], 'another kind of file')}. Give {wanted}."
                )
            for number in range(index["arrays"]):
                with archive.open(f"{number}.npy") as stream:
                    arrays.append(np.lib.format.read_array(stream, allow_pickle=False))
        upgrade(kind, index["content"], arrays, index["format"])
        try:
            return _converter.structure(index["content"], cls)
        except GridwhyError as error:
            raise GridwhyError(f"{name}: the file is damaged. {error}") from error
    except GridwhyError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
        *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError, cattrs.errors.CattrsError),
    ) as error:
        raise GridwhyError(f"{name}: the file is damaged. Use another copy, or make it again.") from error
    finally:
        arrays.clear()


def save(path: Path | str, kind: str, value: Any) -> None:
    write_atomic(path, pack(kind, value))


def load(path: Path | str, kind: str, cls: type[Value]) -> Value:
    return unpack(read_bytes(path), kind, cls, Path(path).name)
