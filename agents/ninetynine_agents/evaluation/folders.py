"""Folders that stand for several policies: a run's checkpoints, or the runs of several seeds."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ninetynine_agents.bots.catalog import BOTS, LEVELS
from ninetynine_agents.evaluation.entrants import Source
from ninetynine_agents.evaluation.unfinished import check_finished
from ninetynine_agents.policies.policy_file import POLICY_FILE
from ninetynine_env.errors import NinetyNineError, name_key
from ninetynine_env.files import expanded, is_file, is_folder

_MAX_FOLDER_ENTRIES = 10_000
_SUFFIXES = ".safetensors", ".onnx", ".zip"
_SEED = re.compile(r"(seed[-_ ]?)?\d+", re.IGNORECASE)


def with_checkpoints(
    sources: Sequence[tuple[str | None, Source]],
) -> Iterator[tuple[str | None, Source]]:
    """The sources, with each folder that is not one run replaced by the policies in it.

    A policy is named for its file, and for its folder too where that alone would not say which.
    """
    folders = [folder_of_policies(source) for _, source in sources]
    found = [_policies_in(folder) if folder else {} for folder in folders]
    for (label, source), folder, policies in zip(sources, folders, found, strict=True):
        if folder is None:
            yield label, source
            continue
        shared = any(policies.keys() & other for other in found if other is not policies)
        if not label and (shared or any(map(_SEED.fullmatch, policies))):
            label = Path(folder).as_posix()
        for name, path in policies.items():
            yield (f"{label}/{name}" if label else name), path


def folder_of_policies(source: Source) -> str | None:
    """The folder as it was typed, if the source is one and is not itself a run."""
    if not isinstance(source, str | os.PathLike):
        return None
    if isinstance(source, str) and name_key(source) in (*BOTS, *LEVELS):
        return None
    text = os.fspath(source).strip()
    return text if is_folder(text) and not is_file(Path(text, POLICY_FILE)) else None


def seeds_in(folder: str) -> list[Path]:
    """The runs in a folder of seeds."""
    runs = [path for path in _entries(folder) if _is_run(path) or _is_seed(path)]
    check_finished(expanded(folder), runs)
    if not runs:
        raise NinetyNineError(
            f"The folder {folder} holds no {POLICY_FILE} and no runs. Name a run's folder, a "
            "folder of seeds or one policy file. To compare checkpoints, use arena."
        )
    return runs


def _policies_in(folder: str) -> dict[str, Path]:
    entries = _entries(folder)
    paths = [path for path in entries if _is_run(path) or _is_policy_file(path)]
    check_finished(expanded(folder), list(filter(_is_seed, entries)))
    if not paths:
        raise NinetyNineError(
            f"The folder {folder} holds no run's folder and no {', '.join(_SUFFIXES)} file."
        )
    by_stem = {path.name if path.is_dir() else path.stem: path for path in paths}
    return by_stem if len(by_stem) == len(paths) else {path.name: path for path in paths}


def _entries(folder: str) -> list[Path]:
    entries = list(itertools.islice(expanded(folder).iterdir(), _MAX_FOLDER_ENTRIES + 1))
    if len(entries) > _MAX_FOLDER_ENTRIES:
        raise NinetyNineError(
            f"The folder {folder} holds over {_MAX_FOLDER_ENTRIES:,} files. Put the policies in "
            "one of their own."
        )
    return sorted((path for path in entries if not path.name.startswith(".")), key=_as_people_count)


def _is_run(path: Path) -> bool:
    return is_file(path / POLICY_FILE)


def _is_seed(path: Path) -> bool:
    return bool(_SEED.fullmatch(path.name)) and path.is_dir()


def _is_policy_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.is_dir()


def _as_people_count(path: Path) -> list[str]:
    """So that step-200 comes before step-1000."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]
