"""Reading zips within a bound, and `torch.save` files with no torch and no unpickling.

Such a file is a zip: a pickle that describes the tensors, and their raw numbers. The pickle's
instructions are only listed, and what they name is never imported or called.
"""

import io
import math
import pickletools
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.errors import NinetyNineError, brief

# Every way in which `zipfile` reports a damaged or encrypted archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)
_MAX_MEMBERS = 10_000
_ENTRY_SIGNATURE = b"PK\x01\x02"
_MAX_PICKLE_BYTES = 2**18
_DTYPES = {"torch FloatStorage": "f4", "torch DoubleStorage": "f8", "torch HalfStorage": "f2"}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINUNICODE", "GLOBAL", "NONE"}
_TUPLE_SIZES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_MALFORMED = (ValueError, TypeError, LookupError, OverflowError)


class Archive:
    """At most `max_bytes` can be read from it in all."""

    def __init__(self, content: bytes, max_bytes: int) -> None:
        self._max_bytes = self._bytes_left = max_bytes
        if content.count(_ENTRY_SIGNATURE) > _MAX_MEMBERS:
            raise NinetyNineError(f"It has over {_MAX_MEMBERS:,} members, so it is not a model.")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE as error:
            raise _damaged(error) from None
        self.names = self._zip.namelist()

    def read(self, name: str, max_bytes: int | None = None) -> bytes:
        if name not in self.names:
            raise _damaged(f"{name[:80]!r} is missing")
        member = self._zip.getinfo(name)
        if member.file_size > min(self._bytes_left, max_bytes or self._bytes_left):
            most = max_bytes or self._max_bytes
            raise NinetyNineError(f"Its {name[:80]!r} is too large: the most is {most:,} bytes.")
        # With any other method, `zipfile` would unpack all the data whatever size was asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NinetyNineError("It was packed again in an unusual way. Use the original zip.")
        self._bytes_left -= member.file_size
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        except _DAMAGE as error:
            raise _damaged(error) from None


def _damaged(cause: object) -> NinetyNineError:
    return NinetyNineError(f"This is not a whole zip ({str(cause)[:120]}). Copy or save it again.")


@dataclass(frozen=True)
class _Tensor:
    """The arguments with which torch would rebuild a tensor."""

    arguments: tuple[Any, ...]


class TorchFile:
    def __init__(self, content: bytes, max_bytes: int) -> None:
        self._archive = Archive(content, max_bytes)
        self._folder = "".join(self._archive.names[:1]).partition("/")[0]
        order = f"{self._folder}/byteorder"
        is_big = order in self._archive.names and self._archive.read(order) == b"big"
        self._byte_order = ">" if is_big else "<"
        pickled = self._archive.read(f"{self._folder}/data.pkl", _MAX_PICKLE_BYTES)
        try:
            described = _plain_data(pickled)
        except NinetyNineError:
            raise
        except _MALFORMED:
            described = None
        if not isinstance(described, dict):
            raise NinetyNineError("Its list of weights is damaged. Copy or save it again.")
        self._tensors = {key: item for key, item in described.items() if isinstance(item, _Tensor)}
        self.names = list(self._tensors)

    def tensor(self, name: str) -> Floats:
        try:
            storage, offset, shape, strides, *_ = self._tensors[name].arguments
            _, kind, key, *_ = storage
            if not all(type(number) is int for number in (offset, *shape, *strides)):
                raise TypeError
            if not (isinstance(kind, str) and isinstance(key, str) and 0 < len(shape) <= 2):
                raise TypeError
            dtype = np.dtype(self._byte_order + _DTYPES[kind])
            raw, size = self._archive.read(f"{self._folder}/data/{key}"), dtype.itemsize
            if not 0 < math.prod(shape) * size <= len(raw):
                raise ValueError
            # numpy checks that every element lies within `raw`.
            view = np.ndarray(shape, dtype, raw, offset * size, [step * size for step in strides])
        except NinetyNineError:
            raise
        except _MALFORMED:
            raise NinetyNineError(f"Its tensor {name} is missing or damaged.") from None
        with np.errstate(all="ignore"):  # `Policy` refuses whatever is not finite
            return view.astype(np.float32)


def _plain_data(pickled: bytes) -> Any:
    """The plain data that a pickle describes, with the name of a class or function as text."""
    stack: list[Any] = []
    marked: list[list[Any]] = []  # the stacks that a mark has set aside
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickled):
        name = opcode.name
        if name in _LITERALS:
            stack.append(argument)
        elif name in ("NEWTRUE", "NEWFALSE"):
            stack.append(name == "NEWTRUE")
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name == "MARK":
            marked.append(stack)
            stack = []
        elif name in _TUPLE_SIZES:
            stack.append(_popped(stack, _TUPLE_SIZES[name]))
        elif name == "TUPLE":
            items, stack = tuple(stack), marked.pop()
            stack.append(items)
        elif name == "SETITEMS":
            items, stack = tuple(stack), marked.pop()
            _set_items(stack[-1], items)
        elif name == "SETITEM":
            items = _popped(stack, 2)
            _set_items(stack[-1], items)
        elif name == "REDUCE":
            stack.append(_stand_in(*_popped(stack, 2)))
        elif name == "BUILD":  # attributes of the dict, which say nothing of the weights
            stack.pop()
        elif name not in ("PROTO", "BINPERSID", "STOP"):
            raise ValueError(name)
    return stack.pop()


def _popped(stack: list[Any], count: int) -> tuple[Any, ...]:
    return tuple([stack.pop() for _ in range(count)][::-1])


def _set_items(target: Any, items: tuple[Any, ...]) -> None:
    if not isinstance(target, dict) or not all(isinstance(key, str) for key in items[::2]):
        raise TypeError
    target.update(zip(items[::2], items[1::2], strict=True))


def _stand_in(function: Any, arguments: Any) -> Any:
    if not isinstance(function, str) or not isinstance(arguments, tuple):
        raise TypeError
    if function == "collections OrderedDict":
        return {}
    if function == "torch._utils _rebuild_tensor_v2":
        return _Tensor(arguments)
    raise NinetyNineError(
        f"Its weights ask to run {brief(function.replace(' ', '.'))}, and only plain tensors are "
        "loaded. Nothing was run."
    )
