"""What to suppose of the other hands when the plays that led to a position are not known."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ninetynine_agents.kernels.guessing import Cards
from ninetynine_agents.kernels.playouts import ORDER_OF_PLAY
from ninetynine_agents.search.belief import Belief, styles_of
from ninetynine_agents.search.models import Model, OpponentPrior
from ninetynine_agents.search.position import Position, tables_of
from ninetynine_env.core.arrays import Indices
from ninetynine_env.games.batch import Batch
from ninetynine_env.rules.rules import Rules

_GAMES, _SLOW_GAMES, _MOVES = 400, 40, 48
_NEAREST = 300  # positions that stand in for the one at hand


@dataclass(frozen=True, eq=False)
class _Seen:
    """Positions that a model met in games against itself."""

    totals: Indices
    piles: Indices
    hands: Cards  # [positions, 2, slots]: of the next player, and of the one before


def typical_hands(position: Position, priors: Mapping[int, OpponentPrior]) -> dict[int, Belief]:
    """Each other seat holds what its models hold in that place, at about this total."""
    rules, game, readings = position.rules, position.state[0], {}
    order = ORDER_OF_PLAY[game["playing"], game["direction"], position.seat]
    tables, before_us = tables_of(rules)[0], order[len(position.others_in_hand)]
    for seat in position.others_in_hand:
        own, role = priors[seat], int(seat == before_us)
        seen = (_seen(model, rules, len(position.lives)) for model in own.models)
        parts = [_nearest(each, position)[:, role] for each in seen]
        cards = np.concatenate(parts)
        kinds = tables["card_kind"][cards]
        # Those games had the whole deck to draw from, and here some of it has been seen.
        before = np.tril(kinds[:, :, None] == kinds[:, None, :], -1).sum(axis=2)
        fits = np.maximum(position.unseen[kinds] - before, 0) / (tables["copies"][kinds] - before)
        weights = np.eye(len(parts)).repeat([len(part) for part in parts], axis=0)
        weights *= fits.prod(axis=1)[:, None]
        styles = styles_of(position, seat, own)
        readings[seat] = (
            Belief(cards, weights / weights.sum(axis=0) * styles)
            if weights.any(axis=0).all()
            else Belief(np.empty((1, 0), np.uint8), styles[None])
        )
    return readings


def _nearest(seen: _Seen, position: Position) -> Cards:
    """By total, and then by having at least as many cards on the pile."""
    short = np.maximum(int(position.state["pile_size"][0]) - seen.piles, 0)
    distances = abs(seen.totals - position.total) + short / 2
    return seen.hands[distances.argsort(kind="stable")[:_NEAREST]]


@functools.lru_cache(maxsize=32)
def _seen(model: Model, rules: Rules, players: int) -> _Seen:
    count = _SLOW_GAMES if model.needs_views else _GAMES
    batch = Batch(count, players, rules, 0, on_illegal="random", history=model.needs_views)
    store, player, parts = batch.store, model.player(0), []
    for _ in range(_MOVES):
        games = store.games
        order = ORDER_OF_PLAY[games["playing"], games["direction"], games["turn"]]
        seats = order[:, 1], order[store.all, np.bitwise_count(games["playing"]) - 1]
        hands = games["hands"][store.all[:, None], np.stack(seats, 1), : rules.hand_size]
        parts.append((games["total"].astype(np.int64), games["pile_size"].astype(np.int64), hands))
        batch.step(player.actions(store, store.all))
    return _Seen(*map(np.concatenate, zip(*parts, strict=True)))
