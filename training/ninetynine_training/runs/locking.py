"""Keeping two runs out of one folder. It needs no torch."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import check_output_folder

LOCK_FILE = ".lock"
DRAFTS = f".{'[0-9a-f]' * 12}.part"  # as `write_atomically` names them


def check_unused(folder: Path, *records: str) -> None:
    """Whether a new run can be written here. A run that has one of `records` can be resumed."""
    if folder.exists() and (
        not folder.is_dir()
        or any(own.name != LOCK_FILE and not own.match(DRAFTS) for own in folder.iterdir())
    ):
        begun = any((folder / name).exists() for name in records)
        go_on = ", or add --resume to go on with it" * begun
        raise NinetyNineError(f"{folder} is already in use. Choose another --out{go_on}.")
    check_output_folder(folder)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock if this process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(folder / LOCK_FILE).acquire(blocking=False))
        except filelock.Timeout:
            raise NinetyNineError(f"Another run is using {folder}. Stop it first.") from None
        except (OSError, NotImplementedError):
            pass  # some network disks have no locks; any other fault shows at the first write
        yield
