import collections
import functools
import itertools
import json

import numpy as np
import pytest

from ninetynine_agents import Interrupted, arena, match
from ninetynine_env import NinetyNineError, Replay, Rules

ONE_LIFE = Rules(lives=1)
BOTS = ["random", "greedy", "novice", "hoarder", "tactician", "counter"]


def saved_games(folder):
    return [Replay.load(path) for path in sorted(folder.glob("game-*.json"))]


def always_the_first_action(view):
    return 0


class NewReader:
    observation_version = 1

    def act_batch(self, observations, masks):
        assert observations.shape[1] > 300
        return masks.argmax(axis=1)


@pytest.mark.parametrize(("players", "games"), [(5, 20), (8, 56)])
def test_in_the_games_played_each_has_each_seat_and_follows_each_other(players, games, tmp_path):
    agents = [*BOTS, NewReader, "greedy"][:players]
    result = match(agents, 1, 1, ONE_LIFE, save_games=tmp_path, keep=100)
    seatings = [replay.names for replay in saved_games(tmp_path)]
    seats = collections.Counter(pair for names in seatings for pair in enumerate(names))
    rounds = (itertools.pairwise([*names, names[0]]) for names in seatings)
    follows = collections.Counter(itertools.chain.from_iterable(rounds))
    assert result.games == len(seatings) == games
    assert list(seats.values()) == [games // players] * players**2
    assert list(follows.values()) == [games // (players - 1)] * (players * (players - 1))


@pytest.mark.parametrize(("rules", "players"), [("standard", 3), ("taiwan", 7), ("play-on", 5)])
def test_every_figure_agrees_with_the_replays_though_several_lose_at_once(rules, players, tmp_path):
    agents = [always_the_first_action, *BOTS][:players]
    result = match(agents, 40, 2, rules, save_games=tmp_path, keep=100)
    counts, chains = collections.Counter(), 0
    for replay in saved_games(tmp_path):
        out = [seat for move in replay.moves for seat in move.gone_out]
        counts["wins", replay.names[replay.winner]] += 1
        for place, seat in enumerate([replay.winner, *reversed(out)], 1):
            counts["places", replay.names[seat]] += place
        for move in replay.moves:
            counts["illegal", replay.names[move.seat]] += move.illegal
            counts.update(("lives", replay.names[seat]) for seat in move.lost_lives)
            chains += len(move.lost_lives) > 1
    assert chains or rules == "standard"
    assert counts["illegal", "always_the_first_action"]
    for own in result.entrants:
        assert own.wins == counts["wins", own.name]
        assert own.mean_place == pytest.approx(counts["places", own.name] / own.games)
        assert own.lives_lost == pytest.approx(counts["lives", own.name] / own.games)
        assert own.illegal_moves == counts["illegal", own.name]
        assert own.seconds_per_move > 0


@pytest.mark.parametrize(("rules", "players"), [("taiwan", 8), ("play-on", 6), (ONE_LIFE, 5)])
def test_an_arena_rates_the_bots_at_a_large_table(rules, players):
    names = ["novice", "counter"]
    one, other = (arena(order, players, 120, 1, rules) for order in (names, names[::-1]))
    assert [own.name for own in one.ranking] == ["counter", "novice", "random"]
    assert one.neighbours[0].told_apart
    assert (one.ranking, one.payoffs) == (other.ranking, other.payoffs)
    assert all(sum(row.payoffs) == pytest.approx(0) for row in one.payoffs)
    assert all(own.low < own.ahead < own.high for own in one.head_to_head)


def test_a_checkpoint_at_eight_is_small_and_resumes(tmp_path):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    run = functools.partial(match, [*BOTS, NewReader, "greedy"], 1200, 1, ONE_LIFE)
    with pytest.raises(Interrupted) as stopped:
        run(progress=stop)
    stopped.value.result.save(tmp_path / "partial.json")
    assert len(json.dumps(stopped.value.result.checkpoint)) < 25_000  # there are 40,320 orders
    assert run(resume=tmp_path / "partial.json") == run()


@pytest.mark.parametrize(
    ("agents", "rules", "read", "version"),
    [
        (["champion", NewReader, "greedy"], "standard", [0, 1, None], 1),
        (["champion", always_the_first_action], "standard", [0, 0], 0),
        (["greedy", always_the_first_action], "jokers", [None, 1], 1),
        (["greedy"] * 5, "standard", [None] * 5, 1),
    ],
)
def test_a_result_records_the_versions_that_were_played(agents, rules, read, version):
    for result in match(agents, 1, 1, rules), arena(agents, len(agents), 1, 1, rules):
        assert [own.observation_version for own in result.entrants][: len(read)] == read
        assert result.versions["environment"] == result.versions["observation"] == version


@pytest.mark.parametrize(
    "run",
    [
        functools.partial(match, ["champion", *BOTS[:4]]),
        functools.partial(match, ["champion", *BOTS[:4]], precision=0.1, workers=2),
        functools.partial(arena, [*BOTS, "champion"], 5),
    ],
)
def test_a_reader_of_version_0_is_refused_before_any_game(run):
    with pytest.raises(NinetyNineError, match=r"champion reads version 0.*more than 4 players"):
        run(progress=lambda *_: pytest.fail("it began"))


class Counting:
    """Its choice depends on every mask that its seat has had in this game."""

    def initial_state(self, count):
        return np.zeros((count, 1), np.int64)

    def act_batch(self, observations, masks, state):
        numbers = np.arange(masks.shape[1])
        state = (3 * state + (masks @ numbers)[:, None]) % 101
        return ((1 + (numbers + state) % len(numbers)) * masks).argmax(axis=1), state


class CountingAlone:
    def reset(self, seed):
        self.state = Counting().initial_state(1)

    def act(self, view):
        actions, self.state = Counting().act_batch(None, view.action_mask[None], self.state)
        return int(actions[0])


@pytest.mark.parametrize(("players", "rules"), [(2, Rules(lives=2)), (6, "taiwan")])
def test_an_agent_with_state_gives_the_result_of_its_one_game_twin(players, rules):
    def run(kind):
        agent = kind()
        agent.observation_version = 1
        others = dict(zip("abcde", BOTS[: players - 1], strict=False))
        return match({"mine": agent, **others}, 120, 1, rules)

    assert run(Counting) == run(CountingAlone)
