"""Measure whether the stated chance of surviving a hand is what happens.

`expert` plays against a table of each bot. At some of its turns, the odds of the play that it makes
are set beside how often that play survives from the true hidden cards, against the true opponents,
over fresh shuffles of the stock. Rewrites the table and the plot in docs/reading-hands.md.
"""

import argparse
import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from page_table import DOCS, write_row

from ninetynine_agents import load_agent
from ninetynine_agents.evaluation.search_gains import mean_and_margin
from ninetynine_agents.search.odds import playouts_from
from ninetynine_agents.search.position import position_in
from ninetynine_env import Batch, View
from ninetynine_env.engine.state import Records
from ninetynine_env.seeds import derive_seed

HEAD = [
    "| against | positions | survived | stated less survived, if told | if not told |",
    "|---|--:|--:|---|---|",
]
SEED = 990_016  # used for nothing else
BOTS, SIZES, KINDS = ("tactician", "counter", "champion"), (2, 4), ("all", "after a King")
SAMPLES, SHUFFLES, KING = 96, 32, 13
SHARES = {"all": 0.04, "after a King": 0.5}  # of such turns: about one a game
EDGES = np.array([0.2, 0.4, 0.6, 0.8])


def positions(bot: str, players: int, kind: str) -> Iterator[tuple[View, Records, int]]:
    """Seat 0's view, the true state and the expert's play, at turns that are picked by lot."""
    agents = load_agent("expert"), load_agent(bot)
    generator = np.random.default_rng(seed := derive_seed(SEED, bot, players, kind))
    for number in itertools.count():
        batch = Batch(64, players, seed=derive_seed(seed, number), autoreset=False, history=True)
        games, attacked = batch.store.games, np.zeros(len(batch), bool)
        kept, share = [], SHARES[kind]
        while (active := ~games["over"] & (games["lives"][:, 0] > 0)).any():
            rows, own = batch.observe(), games["turn"] == 0
            actions = np.where(own, *(agent.act_batch(*rows) for agent in agents))
            fitting = active & own & (attacked | (kind == "all"))
            for index in np.flatnonzero(fitting & (generator.random(len(batch)) < share)):
                kept.append((batch.view(index), games[[index]], int(actions[index])))
            attacked = (actions == KING) & (games["total"] < 99) & ~own
            attacked &= ~batch.step(actions, active).hand_ended
        yield from (kept[number] for number in generator.permutation(len(kept)))


def stated_and_true(view: View, truth: Records, action: int, bot: str, seed: int) -> list[float]:
    position = position_in(view)
    told, untold = playouts_from(position, bot, seed), playouts_from(position, None, seed)
    dealt, seated = told.deal(SAMPLES + SHUFFLES)
    streams = dealt["shuffle"].copy()
    dealt[SAMPLES:] = truth
    dealt["seed"] = dealt["shuffle"] = streams
    survived = told.play([action], dealt, seated)[0]["lives"][:, 0] == view.lives[0]
    unaided = untold.try_actions([action], SAMPLES).survived
    return [survived[:SAMPLES].mean(), unaided.mean(), survived[SAMPLES:].mean()]


def plot(results: dict[tuple[str, int, str], np.ndarray]) -> None:
    figure = Figure((8, 7.5), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for (row, kind), (column, told) in itertools.product(
        enumerate(KINDS), enumerate(("told", "not told"))
    ):
        axes = panels[row, column]
        axes.plot([0, 100], [0, 100], color="0.7", linewidth=1)
        for (bot, players, own_kind), rows in results.items():
            bins = np.digitize(rows[:, column], EDGES)
            groups = [100 * rows[bins == each] for each in range(5) if (bins == each).sum() >= 15]
            if own_kind == kind and groups:
                axes.errorbar(
                    [group[:, column].mean() for group in groups],
                    [group[:, 2].mean() for group in groups],
                    [mean_and_margin(group[:, 2])[1] for group in groups],
                    fmt="o" if players == 2 else "s",
                    color=f"C{BOTS.index(bot)}",
                    markerfacecolor=None if players == 2 else "white",
                    elinewidth=0.7,
                    label=f"{bot}, {players} players",
                )
        axes.set(title=f"{'All positions' if kind == 'all' else 'After a King attack'}, {told}")
    figure.supxlabel("stated chance of surviving the hand (%)")
    figure.supylabel("survived (%), with 95% intervals")
    panels[0, 0].legend(fontsize="small")
    figure.savefig(DOCS / "images" / "calibration.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=1200, help="for each row")
    count, results = parser.parse_args().positions, {}
    names = {
        key: "`{}`, {} players, {}".format(*key) for key in itertools.product(BOTS, SIZES, KINDS)
    }
    for key, name in names.items():
        drawn = enumerate(itertools.islice(positions(*key), count))
        rows = results[key] = np.array([stated_and_true(*each, key[0], n) for n, each in drawn])
        errors = (mean_and_margin(100 * (rows[:, column] - rows[:, 2])) for column in (0, 1))
        cells = [f"{error:+.1f} ± {margin:.1f}" for error, margin in errors]
        cells = [name, f"{count:,}", f"{rows[:, 2].mean():.1%}", *cells]
        write_row("reading-hands.md", "calibration", HEAD, names.values(), cells)
    plot(results)


if __name__ == "__main__":
    main()
