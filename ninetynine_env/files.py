"""Reading files of bounded size, and writing files whole or not at all."""

import json
import mmap
import os
import re
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ninetynine_env.errors import NinetyNineError, brief

PathLike = str | os.PathLike[str]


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
    content = read_bytes(path, kind, max_bytes)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise NinetyNineError(
            f"{path} is not valid JSON, so it is not a {kind} file: {error}."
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
