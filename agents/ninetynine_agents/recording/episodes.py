"""A recording as a Minari dataset. Minari knows of one agent, so each seat is an episode."""

import shutil
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ninetynine_agents.evaluation.runner import Progress
from ninetynine_agents.recording.rows import Games
from ninetynine_env.envs.spaces import observation_space
from ninetynine_env.errors import NinetyNineError, brief, require_extra

_READ = "game", "seat", "observation", "mask", "action", "rewards", "winner", "seed"


def check_free(dataset_id: str, mark: str) -> None:
    """A dataset with this `mark` is an earlier try at the same one, and may be replaced."""
    require_extra("minari", "minari", "h5py")
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.dataset.minari_storage import MinariStorage
    from minari.storage import get_dataset_path

    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise NinetyNineError(
            f"minari must be an id such as ninetynine/games-v0, not {brief(dataset_id)}."
        ) from None
    path = get_dataset_path(dataset_id)
    notes = MinariStorage.read_raw_metadata(path / "data") if any(path.glob("data/*.json")) else {}
    if any(path.glob("*")) and notes.get("description") != mark:
        raise NinetyNineError(f"Minari already has a dataset {dataset_id}. Choose another id.")


def write(
    dataset_id: str,
    mark: str,
    games: Games,
    paths: Iterable[Path],
    progress: Progress | None,
    count: int,
) -> None:
    import minari
    from minari.storage import get_dataset_path
    from pyarrow import parquet

    shutil.rmtree(get_dataset_path(dataset_id), ignore_errors=True)
    setups = games.batch(np.arange(1)).store.setups
    masks = spaces.Box(0, 1, (setups.num_actions,), np.int8)
    with warnings.catch_warnings(action="ignore"):  # of an author and the like, left unsaid
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            algorithm_name=", ".join(own.name for own in games.entrants),
            action_space=spaces.Discrete(setups.num_actions),
            observation_space=spaces.Dict(observation=observation_space(setups), action_mask=masks),
            description=mark,
        )
    for path in paths:
        table = parquet.read_table(path, columns=list(_READ))
        columns = {name: _array(table[name].combine_chunks()) for name in _READ}
        dataset.update_dataset_from_buffer(list(_episodes(games, columns)))
        if progress:
            progress(int(columns["game"][-1]) + 1, count)


def _array(column: Any) -> Any:
    if hasattr(column, "flatten"):
        return column.flatten().to_numpy().reshape(len(column), -1)
    return column.to_numpy()


def _episodes(games: Games, columns: dict[str, Any]) -> Iterator[Any]:
    """A seat that never had a turn has none."""
    from minari.data_collector import EpisodeBuffer

    numbers, starts, lengths = np.unique(columns["game"], return_index=True, return_counts=True)
    batch = games.batch(numbers)
    for move in range(lengths.max()):  # to the games' ends, which no decision shows
        batch.step(columns["action"][starts + np.minimum(move, lengths - 1)], move < lengths)
    ends = [batch.store.observe(batch.store.all, seat) for seat in range(batch.num_players)]
    for index, (start, length) in enumerate(zip(starts, lengths, strict=True)):
        rows = {name: own[start : start + length] for name, own in columns.items()}
        for seat in np.unique(rows["seat"]):
            turns = np.flatnonzero(rows["seat"] == seat)
            last, is_won = np.arange(len(turns)) == len(turns) - 1, rows["winner"][0] >= 0
            seen: Any = zip(("observation", "mask"), ends[seat], strict=True)
            observations, masks = (np.vstack([rows[name][turns], end[index]]) for name, end in seen)
            yield EpisodeBuffer(
                seed=int(rows["seed"][0]),
                observations={"observation": observations, "action_mask": masks},
                actions=rows["action"][turns].astype(np.int64),
                rewards=np.add.reduceat(rows["rewards"][:, seat], [0, *turns[1:]]),
                terminations=last & is_won,
                truncations=last & ~is_won,
                infos={"seat": np.full(len(turns) + 1, seat)},
            )
