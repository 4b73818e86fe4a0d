"""Measure whether the hint's chances come true for a player who follows it.

You lead the first hand and take every hint. Counting wins would need thousands of such games, so
the real chance at a hint is found in two parts, by the performance-difference lemma:

1. How often `expert` wins from there after the hint's play, counted over whole games against the
   table's real agents. The first hint has every deal that fits your cards. The others have the
   true hidden cards, and fresh shuffles of the stock.
2. What the later hints add where they depart from `expert`, each valued on fresh play-outs and
   on sample hands of their own.

Prints a Markdown table. Games are kept in runs/, so a run goes on from the last, unless the hint
has changed.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ninetynine_agents import load_agent
from ninetynine_agents.evaluation.scores import mean_and_margin
from ninetynine_agents.search.odds import LATER_WORK, Trials, playouts_from
from ninetynine_agents.search.position import position_in
from ninetynine_cli.session.hints import Chance, hint_for
from ninetynine_cli.session.setup import SeatLabel, Setup, seat_labels
from ninetynine_env import Batch, Game, View
from ninetynine_env.files import write_atomically
from ninetynine_env.players.player import Player, player_for
from ninetynine_env.seeds import derive_seed

HEAD = [
    "| table | games | first hint: stated | real | stated less real | all hints: stated less real "
    "| the same for surviving |",
    "|---|--:|--:|--:|---|---|---|",
]
SEED = 990_032  # used for nothing else
KEPT = Path(__file__).resolve().parents[1] / "runs" / "search_calibration"
LEVELS = "easy", "medium", "hard", "expert"
DEALS, SHUFFLES, FRESH_SAMPLES = 600, 16, 600


@dataclass(frozen=True)
class Table:
    level: str
    players: int
    rules: str = "standard"
    told: bool = True

    @property
    def name(self) -> str:
        prefix = "taiwan-" * (self.rules == "taiwan") + "stranger-" * (not self.told)
        return f"{prefix}{self.level}-{self.players}"

    def game(self, number: int) -> Game:
        return Game(self.players, self.rules, derive_seed(SEED, self.name, number), first_player=0)

    def hint(self, view: View) -> Chance:
        seats = seat_labels(Setup((self.level,) * (self.players - 1), view.rules))
        return hint_for(
            view, [SeatLabel(own.name, own.level * self.told) for own in seats]
        ).chances[0]

    def player(self, level: str) -> Player:
        return player_for(load_agent(level, rules=self.rules, num_players=self.players))


TABLES = [
    *(Table(level, players) for players in (2, 4) for level in LEVELS),
    *(Table(level, players, "taiwan") for players in (6, 8) for level in LEVELS),
    *(Table(level, players, told=False) for players in (2, 4) for level in ("easy", "expert")),
]


def finish(table: Table, batch: Batch, actions: np.ndarray) -> np.ndarray:
    """[2, games]: whether `expert` wins in seat 0 after these actions, and survives the hand."""
    own, other = table.player("expert"), table.player(table.level)
    lives, in_hand = batch.lives[:, 0], np.ones(len(batch), bool)
    won, lost, active = ~in_hand, ~in_hand, in_hand.copy()
    while active.any():
        step = batch.step(actions, active)
        won |= step.winner == 0
        lost |= in_hand & (batch.lives[:, 0] < lives)
        in_hand &= ~step.hand_ended
        seats = batch.to_play
        active = (seats >= 0) & (batch.lives[:, 0] > 0)
        for player, theirs in (own, seats == 0), (other, seats > 0):
            if len(games := np.flatnonzero(active & theirs)):
                actions[games] = player.actions(batch.store, games)
    return np.array([won, ~lost])


def gain(table: Table, view: View, action: int, usual: int, seed: int) -> float:
    if action == usual:
        return 0.0
    trials = Trials(playouts_from(position_in(view), table.level, seed, 10 * LATER_WORK))
    trials.add([action, usual], FRESH_SAMPLES)
    return trials.lead(action, usual)[0]


def play(table: Table, number: int) -> dict[str, Any]:
    game, seed = table.game(number), derive_seed(SEED, table.name, number, "real")
    own, other = (table.player(level).take_seat(seed) for level in ("expert", table.level))
    first, hints, states, gains = game.view(0), [], [], []
    while game.to_play is not None and game.lives[0]:
        view = game.view(game.to_play)
        if view.seat:
            game.play(other(view))
            continue
        hints.append(table.hint(view))
        states.append(game.store.copy())
        action = hints[-1].choice.action
        gains.append(gain(table, view, action, own(view), derive_seed(seed, view.moves)))
        game.play(action)
    later = sum(gains) - np.cumsum(gains)
    actions = np.array([hint.choice.action for hint in hints])

    dealt = Batch.from_view(first, DEALS, seed, autoreset=False)
    real_at_first = finish(table, dealt, np.full(DEALS, actions[0]))[0].mean() + later[0]
    won = survived = 0.0
    batch = Batch(SHUFFLES, table.players, table.rules, seed, autoreset=False)
    generator = np.random.default_rng(seed)
    for state, action in zip(states, actions, strict=True):
        batch.store.copy_games(state, np.zeros(SHUFFLES, np.int64))
        batch.store.reseed(*generator.integers(2**63, size=(2, SHUFFLES), dtype=np.uint64))
        wins, survivals = finish(table, batch, np.full(SHUFFLES, action)).mean(axis=1)
        won, survived = won + wins, survived + survivals
    return {
        "stated": hints[0].win,
        "real": real_at_first,
        "hints": len(hints),
        "win_excess": sum(hint.win for hint in hints) - won - later.sum(),
        "survival_excess": sum(hint.survival for hint in hints) - survived,
        "gain": sum(gains),
        "won": game.winner == 0,
    }


def points(sums: np.ndarray, counts: np.ndarray) -> str:
    """A mean over hints, with a 95% interval in which each game is one trial."""
    mean = sums.sum() / counts.sum()
    margin = mean_and_margin(list((sums - mean * counts) / counts.mean()))[1]
    return f"{100 * mean:+.1f} ± {100 * margin:.1f}"


def measure(table: Table, count: int) -> None:
    path = KEPT / f"{table.name}.json"
    games = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    if games and games[0]["stated"] != table.hint(table.game(0).view(0)).win:
        games = []
    while len(games) < count:
        games.append(play(table, len(games)))
        write_atomically(path, json.dumps(games))
        print(f"{table.name}: {len(games)} of {count} games", end="\r", flush=True)
    found = {name: np.array([game[name] for game in games]) for name in games[0]}
    cells = [
        f"`{table.name}`",
        str(len(games)),
        *(f"{found[name].mean():.1%}" for name in ("stated", "real")),
        points(found["stated"] - found["real"], np.ones(len(games))),
        *(points(found[name], found["hints"]) for name in ("win_excess", "survival_excess")),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    tables = {table.name: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"by default all: {', '.join(tables)}")
    parser.add_argument("--games", type=int, default=40, help="at each table, in all")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(tables):
        parser.error(f"there is no table {min(unknown)}. Choose from: {', '.join(tables)}")
    KEPT.mkdir(parents=True, exist_ok=True)
    print(*HEAD, sep="\n")
    for name in args.tables or tables:
        measure(tables[name], max(args.games, 2))


if __name__ == "__main__":
    main()
