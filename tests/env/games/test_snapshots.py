import io
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest

from ninetynine_env import Batch, Mix, NinetyNineError, Rules, Snapshot, random_rules
from ninetynine_env.store.snapshots import digest_of
from support.fuzzing import TIMES, read_or_none
from support.houses import wider_houses

SAMPLE = Path(__file__).parents[2] / "samples" / "snapshot-v1.safetensors"


def played(batch, steps, chance=None):
    """All that some steps show. With `chance`, a few actions are any number at all."""
    trace = []
    for _ in range(steps):
        actions, active = batch.random_actions(), batch.to_play >= 0
        if chance:
            wild = chance.integers(batch.num_actions, size=len(batch))
            actions = np.where(chance.random(len(batch)) < 0.05, wild, actions)
        step = batch.step(actions, active)
        trace.append([part.tobytes() for part in (batch.state(), step.rewards, step.lost_lives)])
    return trace


def contents(batch):
    return batch.store.games.tobytes(), batch.store.logs.tobytes()


def resealed(arrays):
    arrays = {name: array for name, array in arrays.items() if name != "digest"}
    return arrays | {"digest": np.frombuffer(digest_of(arrays), np.uint8)}


def through_npz(saved):
    file = io.BytesIO()
    np.savez(file, **saved.to_arrays())
    file.seek(0)
    return Snapshot.from_arrays(np.load(file))


@pytest.mark.parametrize(
    "keep",
    [
        lambda saved: saved,
        lambda saved: pickle.loads(pickle.dumps(saved)),
        lambda saved: Snapshot.from_bytes(saved.to_bytes()),
        through_npz,
    ],
)
def test_restored_games_go_on_as_they_would_have(keep):
    def made(seed):
        rules = Mix(["taiwan", "standard", *map(random_rules, range(4))])
        return Batch(30, Mix([2, 3, 4]), rules, seed, history=True)

    batch, other = made(1), made(2)
    played(batch, 150)
    other.view(3).history  # noqa: B018 (what it caches must not outlive the restore)
    other.restore(keep(batch.snapshot()))
    assert np.array_equal(other.drawn_rules, batch.drawn_rules)
    assert np.array_equal(other.history(), batch.history())
    assert all(other.view(index) == batch.view(index) for index in range(30))
    assert other.replay(3) == batch.replay(3)
    assert played(other, 100) == played(batch, 100)


def test_every_state_that_the_engine_reaches_is_accepted():
    chance = np.random.default_rng(1)
    for number, (_, rules, players) in enumerate(wider_houses(60)):
        on_illegal = ("lose_life", "random")[number % 2]
        batch = Batch(8, players, rules, number, "game", on_illegal, False, history=True, version=1)
        for _ in range(30):
            batch.restore(batch.snapshot())
            played(batch, 2, chance)


def test_one_saved_game_fills_many_places_and_leaves_the_rest():
    batch = Batch(6, seed=1, history=True)
    played(batch, 20)
    views, saved = [batch.view(index) for index in range(6)], batch.snapshot([4, 2])
    serials = batch.store.games["serial"].copy()
    batch.restore(saved[1], [0, 1, 5])
    assert [batch.view(index) for index in range(6)] == [views[n] for n in (2, 2, 2, 3, 4, 2)]
    assert (batch.store.games["serial"] - serials).tolist() == [1, 1, 0, 0, 0, 1]
    batch.restore(saved[[0, 1, 0]], [3, 4, 5])
    assert [batch.view(index) for index in (3, 4, 5)] == [views[n] for n in (4, 2, 4)]
    batch.restore(batch.snapshot([]), [])


def test_a_game_moves_between_a_mix_and_a_batch_of_its_own_rules():
    alone, mixed = Batch(2, 3, "taiwan", 1), Batch(2, Mix([2, 3]), Mix(["standard", "taiwan"]), 2)
    mixed.restore(alone.snapshot())
    assert mixed.drawn_rules.tolist() == [1, 1]
    assert mixed.view(1).hand == alone.view(1).hand
    alone.restore(mixed.snapshot([1, 0]))
    assert mixed.view(1).hand == alone.view(0).hand


def test_a_finished_game_stays_finished_even_with_autoreset():
    finished, batch = Batch(1, seed=1, autoreset=False), Batch(2, seed=1)
    played(finished, 300)
    batch.restore(finished.snapshot(), [1])
    assert batch.to_play[0] >= 0 > batch.to_play[1]


@pytest.mark.parametrize(
    ("source", "indices", "cause"),
    [
        (lambda: Batch(3, rules=Rules(limit=50)).snapshot(), None, "limit: 50, not 99"),
        (lambda: Batch(3, 3).snapshot(), None, "has 3 players"),
        (lambda: Batch(2).snapshot(), None, "2 games for 3 places"),
        (lambda: Batch(2).snapshot(), [1, 1], "twice"),
        (lambda: Batch(1).snapshot(), [3], "from 0 to 2"),
        (lambda: Batch(3).snapshot().to_bytes(), None, "from_bytes"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused_and_changes_nothing(source, indices, cause):
    batch = Batch(3, seed=1)
    before = contents(batch)
    with pytest.raises(NinetyNineError, match=cause):
        batch.restore(source(), indices)
    assert contents(batch) == before


def test_history_is_dropped_where_it_is_not_kept_and_never_made_up():
    with_history, without = Batch(2, seed=1, history=True), Batch(2, seed=2)
    with pytest.raises(NinetyNineError, match="history=True"):
        with_history.restore(without.snapshot())
    without.restore(with_history.snapshot())
    without.restore(without.snapshot())
    assert played(without, 50) == played(with_history, 50)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_array_of_an_npz_file_is_refused(save):
    file = io.BytesIO()
    save(file, **Batch(3, seed=1).snapshot().to_arrays())
    start = file.getvalue().index(b"rules.npy") + 29  # past the zip's header for it
    for place in range(start, start + 200, 5):
        content = bytearray(file.getvalue())
        content[place] ^= 0x41
        with pytest.raises(NinetyNineError, match="snapshot is damaged"):
            Snapshot.from_arrays(np.load(io.BytesIO(content)))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("format", lambda old: old + 1, "Upgrade"),
        ("rules", lambda old: old[:-3], "rules cannot be read"),
        ("games.hands", lambda old: old[:, 0], "wrong shape"),
        ("games.total", lambda old: old.astype(np.int64), "wrong shape or type"),
        ("games.table", lambda old: old + 1, "rules of a game"),
        ("games.turn", lambda old: old + 2, "the seats"),
        ("games.total", lambda old: old + 1000, "the counts"),
        ("games.hands", lambda old: old[:, ::-1], "the hands"),
        ("games.stock_size", lambda old: old - 1, "the cards"),
        ("games.recent", lambda old: old + 100, "the counts"),
        ("games.logged", lambda old: old + 1, "not as long as its games say"),
        ("history.action", lambda old: old + 50, "the history"),
    ],
)
def test_damage_under_a_matching_digest_is_named(name, change, cause):
    batch = Batch(2, seed=1, history=True)
    played(batch, 9)
    arrays = batch.snapshot().to_arrays()
    with pytest.raises(NinetyNineError, match=cause):
        batch.restore(Snapshot.from_arrays(resealed(arrays | {name: change(arrays[name])})))


def alter(arrays, chance):
    """Change a bit or a byte of one array, or swap two of its numbers."""
    name = chance.choice([name for name in arrays if name.startswith(("games.", "history."))])
    array = arrays[name].reshape(-1)
    if chance.random() < 0.2:
        places = chance.integers(len(array), size=2)
        array[places] = array[places[::-1]]
    else:
        flipped = chance.choice([1, 1, 2, 8, 16, 128, chance.integers(1, 256)])
        array.view(np.uint8)[chance.integers(array.nbytes)] ^= np.uint8(flipped)


def look_at_and_play_on(batch):
    for index in range(len(batch)):
        view = batch.view(index)
        assert view.describe()
        repr(view)
        read_or_none(batch.replay, index)
        if worlds := read_or_none(Batch.from_view, view, 2, 1):
            worlds.restore(worlds.snapshot())
            played(worlds, 1)
    played(batch, 3)
    assert np.abs(batch.state()).max() <= 8
    assert batch.history().max() <= 9_999


def restored(batch, arrays):
    batch.restore(Snapshot.from_arrays(resealed(arrays))[::-1])
    return batch


def test_an_altered_snapshot_is_refused_or_leaves_games_that_play_on_soundly():
    chance, accepted = np.random.default_rng(2), []
    thin = Rules(copies=(1,) * 13, limit=150, when_stuck="play_on")  # its stock soon runs out
    tables = [("mini", 2), ("standard", 4), ("taiwan,jokers", 6), (thin, 3)]
    for rules, players in tables + [own[1:] for own in wider_houses(6 * TIMES)]:
        batch, trial = (
            Batch(2, players, rules, seed, autoreset=False, history=True) for seed in (1, 2)
        )
        for _ in range(40):
            played(batch, 1)
            arrays, before = batch.snapshot().to_arrays(), contents(trial)
            for _ in range(chance.integers(1, 3)):
                alter(arrays, chance)
            accepted.append(bool(read_or_none(restored, trial, arrays)))
            if accepted[-1]:
                look_at_and_play_on(trial)
            else:
                assert contents(trial) == before
    assert 0.1 < np.mean(accepted) < 0.9


def test_games_saved_under_other_rules_than_they_claim_are_refused_or_play_on_soundly():
    tables = itertools.product(["standard", "nines-high", "taiwan", "jokers", "mini"], [2, 4])
    batches = [Batch(2, players, rules, 1, history=True) for rules, players in tables]
    accepted = 0
    for moves in range(2 * TIMES):
        for batch in batches:
            played(batch, moves)
        saved = [batch.snapshot().to_arrays() for batch in batches]
        for (batch, own), foreign in itertools.product(zip(batches, saved, strict=True), saved):
            if read_or_none(restored, batch, foreign | {"rules": own["rules"]}):
                look_at_and_play_on(batch)
                accepted += 1
    assert 0.1 < accepted / (2 * TIMES * len(batches) ** 2) < 0.5


@pytest.mark.parametrize("name", ["format", "rules", "digest", "games.legal", "history.event", 1])
def test_nonsense_in_place_of_an_array_is_refused(name):
    arrays = Batch(2, seed=1, history=True).snapshot().to_arrays()
    for value in None, "x", -1, [], [[1], [1, 2]], np.array([{}]), np.ones((2, 2), np.uint8):
        with pytest.raises(NinetyNineError, match="snapshot"):
            Snapshot.from_arrays(arrays | {name: value})


def test_the_first_format_still_opens():
    batch = Batch(2, 3, "taiwan", seed=1, history=True)
    played(batch, 30)
    other = Batch(2, 3, "taiwan", history=True)
    other.restore(Snapshot.from_bytes(SAMPLE.read_bytes()))
    assert other.replay(1) == batch.replay(1)
    assert played(other, 30) == played(batch, 30)
