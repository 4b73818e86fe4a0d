"""Reading versioned files of bounded size, and writing files whole or not at all."""

import functools
import json
import mmap
import os
import re
import secrets
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ninetynine_env.errors import Mistakes, NinetyNineError, brief

if TYPE_CHECKING:
    from pydantic import TypeAdapter

PathLike = str | os.PathLike[str]
Model = TypeVar("Model")
DRAFTS = f".{'[0-9a-f]' * 12}.part"  # as `write_atomically` names them, and a kill may leave one


def expanded(path: PathLike) -> Path:
    """The path with a leading ~ made the home folder, if it names one."""
    if not isinstance(path, str | os.PathLike):
        raise NinetyNineError(f"A file is named by text or a Path, not by {brief(path)}.")
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def is_file(path: PathLike) -> bool:
    """Whether text names a file. Text that could not be a path names none."""
    return os.path.isfile(expanded(path))  # noqa: PTH113 (Path's raises for a name too long)


def is_folder(path: PathLike) -> bool:
    return bool(path) and os.path.isdir(expanded(path))  # noqa: PTH112 (as above)


def read_bytes(path: PathLike, kind: str, max_bytes: int) -> bytes:
    if not is_file(path):
        raise NinetyNineError(f"There is no {kind} file at {os.fspath(path)}. Check the path.")
    try:
        with expanded(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            content = b"" if too_large else file.read()
    except OSError as error:
        raise NinetyNineError(f"Cannot read {path}: {error.strerror}.") from error
    if too_large:
        raise NinetyNineError(
            f"{path} is too large: a {kind} file has at most {max_bytes:,} bytes."
        )
    return content


def read_json(path: PathLike, kind: str, max_bytes: int) -> Any:
    return _parse_json(read_bytes(path, kind, max_bytes), os.fspath(path), kind)


def _parse_json(content: bytes, subject: str, kind: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise NinetyNineError(
            f"{subject} is not valid JSON, so it is not a {kind} file: {error}."
        ) from error


def check_format_version(kind: str, version: object, newest: int) -> None:
    if type(version) is not int or version < 1:
        raise NinetyNineError(f"This {kind} has no valid format version: {brief(version)}.")
    if version > newest:
        raise NinetyNineError(
            f"This {kind} has format version {brief(version)}, and this release reads up to "
            f"{newest}. Upgrade ninetynine."
        )


@dataclass(frozen=True)
class Format:
    """A versioned JSON format.

    Attributes:
        kind: What messages call it, such as "replay".
        version: The version that this release writes, and the newest that it reads.
        name: Such as "ninetynine-replay". A file has it under "format", beside "version". Without
            a name, a file has its version under "format".
        max_bytes: A larger file is refused unread.
        advice: What to do about a damaged file, as a sentence.
    """

    kind: str
    version: int
    name: str = ""
    max_bytes: int = 2**20
    advice: str = ""

    @property
    def header(self) -> dict[str, Any]:
        """The keys with which a file begins."""
        if self.name:
            return {"format": self.name, "version": self.version}
        return {"format": self.version}


def load_versioned(
    source: PathLike | bytes | Mapping[str, Any], model: type[Model], form: Format, name: str = ""
) -> Model:
    """Read a JSON file, its bytes or its parsed data as a dataclass or a pydantic model.

        SAVE = Format("save", 1, "ninetynine-save")

        @dataclass
        class Save:
            rules: Rules
            names: tuple[str, ...]
            hints: int = 0  # older files lack it

        write_atomically(path, json.dumps(SAVE.header | fields))
        save = load_versioned(path, Save, SAVE)

    Types are strict: neither "1" nor true is an int, and a float is finite. Lists become tuples,
    and objects nested dataclasses, where the model says so. Keys that it lacks are ignored. Check
    ranges in `__post_init__`, so that the model's module need not import pydantic, which is slow.
    Every failure is a `NinetyNineError` that names the field and the file, or `name` if given.
    """
    data: Any = source
    if isinstance(source, str | os.PathLike):
        name, data = name or os.fspath(source), read_bytes(source, form.kind, form.max_bytes)
    name = name or f"This {form.kind}"
    if isinstance(data, bytes):
        if len(data) > form.max_bytes:
            raise NinetyNineError(f"{name} is too large: it has over {form.max_bytes:,} bytes.")
        data = _parse_json(data, name, form.kind)
    if form.name and not (isinstance(data, Mapping) and data.get("format") == form.name):
        raise NinetyNineError(f'{name} is not a {form.kind}: it lacks "format": "{form.name}".')
    if not isinstance(data, Mapping):
        raise NinetyNineError(f"{name} is damaged: it is {brief(data)}. {form.advice}".strip())
    try:
        check_format_version(
            form.kind, data.get("version" if form.name else "format"), form.version
        )
    except NinetyNineError as error:
        raise NinetyNineError(str(error).replace(f"This {form.kind}", name, 1)) from None
    try:
        return validate(dict(data), model)
    except NinetyNineError as error:
        raise NinetyNineError(f"{name} is damaged: {error} {form.advice}".strip()) from None


def validate(data: Any, model: type[Model]) -> Model:
    """JSON's data as a `model`, read as `load_versioned` does. The error names each wrong field."""
    from pydantic import ValidationError

    try:
        # Strict pydantic takes a list for a tuple, or a dict for a dataclass, only from JSON text.
        text = json.dumps([data], ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise NinetyNineError(f"It is not plain data ({error}).") from None
    try:
        content = text.encode(errors="replace")
        adapter = _adapter(cast(Any, model))
        loaded: Model = adapter.validate_json(content, strict=True)[0]
        if content.decode() != text:  # its parser refuses lone surrogates, which a path may have
            loaded = adapter.validate_python([data])[0]
    except ValidationError as error:
        mistakes = Mistakes()
        for problem in error.errors(include_url=False)[:100]:
            mistakes.note(_in_words(problem))
        raise NinetyNineError(str(mistakes)) from None
    return loaded


@functools.cache
def _adapter(model: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    # A plain dataclass takes its configuration only from a type around it.
    return TypeAdapter(tuple[model], config={"allow_inf_nan": False})


def _in_words(problem: Mapping[str, Any]) -> str:
    path = ".".join(str(part)[:40] for part in problem["loc"][1:])
    field = f'"{path}"' if path else "It"
    if problem["type"] == "missing":
        return f"{field} is missing."
    if problem["type"] == "value_error":
        return f"{field}: " * bool(path) + str(problem["ctx"]["error"])
    if problem["msg"].startswith("Input "):
        return f"{field}{problem['msg'].removeprefix('Input')}, not {brief(problem['input'])}."
    return f"{field} is wrong: {problem['msg']}."


@dataclass(frozen=True)
class FileKind:
    """A kind of output. Each file of the kind matches the pattern `sign` from its first byte."""

    name: str
    sign: bytes

    @staticmethod
    def json(format_name: str, name: str) -> "FileKind":
        """JSON with this "format", such as "ninetynine-replay"."""
        return FileKind(name, rb'[^{]{0,8}\{[^{]*?"format":\s*"%b"' % format_name.encode())


def write_output(path: PathLike, kind: FileKind, content: bytes | str) -> None:
    """Write a file that a user named. It replaces only an earlier output of its own kind."""
    _check_replaceable(expanded(path), kind)
    write_atomically(path, content)


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace a file, making its folder if need be. A failure leaves the old file as it was."""
    target = expanded(path)
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error


def check_outputs(*outputs: tuple[PathLike | None, FileKind]) -> None:
    """Refuse, before a long run and not after it, what `write_output` would refuse at its end."""
    named: set[str] = set()
    for path, kind in outputs:
        if path is None:
            continue
        _check_replaceable(expanded(path), kind)
        _try_writing(expanded(path))
        if (real := os.path.normcase(os.path.realpath(expanded(path)))) in named:
            raise NinetyNineError(f"Two outputs are both named {path}. Give each its own file.")
        named.add(real)


def _check_replaceable(target: Path, kind: FileKind) -> None:
    if is_folder(target):
        raise NinetyNineError(f"{target} is a folder. Name a file in it.")
    if os.path.exists(target) and not _holds(target, kind):  # noqa: PTH110 (as in is_file)
        raise NinetyNineError(
            f"{target} is not an earlier {kind.name}, so it will not be replaced. Choose another "
            "path, or remove that file."
        )


def _holds(path: Path, kind: FileKind) -> bool:
    """An empty file, as from mktemp, is of any kind."""
    if not is_file(path):
        return False
    if not path.stat().st_size:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(re.match(kind.sign, content, re.DOTALL))


def check_output_folder(path: PathLike) -> None:
    """Refuse a folder that could not be made or written in. Nothing is made yet."""
    _try_writing(expanded(path) / "output")


def _try_writing(target: Path) -> None:
    """Rehearse in the nearest folder that exists, since only the system knows its limits."""
    target = target.absolute()
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as trial:
            for name in set(target.relative_to(folder).parts) - {".."}:
                Path(trial, name).touch()
    except (OSError, ValueError) as error:
        raise NinetyNineError(
            f"{folder} is not a folder in which {brief(str(target.relative_to(folder)))} can be "
            f"written ({getattr(error, 'strerror', error)}). Choose another path."
        ) from None
