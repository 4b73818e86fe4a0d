"""Beliefs about a seat's cards and its style, from the plays that it has made.

A seat's plays depend only on its own cards and on what is public, so each seat is read alone, and
the dealing sees to it that no card is in two hands.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ninetynine_agents.search.models import Model, OpponentPrior, store_for
from ninetynine_agents.search.position import Position, Turns
from ninetynine_env.core.arrays import Indices
from ninetynine_env.core.limits import MAX_KINDS
from ninetynine_env.core.randomness import STRIDE, mix
from ninetynine_env.games.batch import Batch
from ninetynine_env.games.choices import seats_after
from ninetynine_env.rules.rules import Rules
from ninetynine_env.store.determinize import CardCodes, suppose_hands
from ninetynine_env.store.public_hands import PublicGame, PublicHand, PublicTurn
from ninetynine_env.store.redacted import Redacted
from ninetynine_env.store.setups import Setups
from ninetynine_env.store.tables import KindNumbers, kind_numbers

Weights = NDArray[np.float64]

MAX_HANDS = 500  # that are followed for one seat; three cards of 13 kinds need 91
MAX_TURNS = 64  # older ones say nothing of the cards held now
_TURNS_OF_LARGE_HANDS = 22  # more would use up the time that a search has
_SHARE_SAMPLED = 0.6  # of MAX_HANDS; a larger sample reads a little better, but too slowly
_WORK_A_TURN = 500
_GAMES, _SLOW_GAMES, _MOVES = 400, 40, 48  # of self-play, to find typical hands
_NEAREST = 300  # positions that stand in for the one at hand
_KEYS = mix(np.arange(1, MAX_KINDS + 1, dtype=np.uint64) * STRIDE)  # a hand's is its cards' sum


@dataclass(frozen=True, eq=False)
class Belief:
    """Cards that a seat may hold, [hands, slots], and how likely each is with each of its models.

    The slots that are left out could hold any unseen card.
    """

    cards: CardCodes
    weights: Weights


class HandFilter:
    """The hands that one seat may hold, as counts by kind, with a weight for each model.

    Between turns they lack the card just drawn, of which nothing is known.
    """

    def __init__(self, weights: Weights, generator: np.random.Generator) -> None:
        self.counts, self.weights = np.zeros((1, MAX_KINDS), np.int8), weights[None]
        self.is_complete = True  # no hand has been left out by chance
        self._keys, self._generator = np.zeros(1, np.uint64), generator

    def draw(self, pool: Indices, holding: int | None = None) -> None:
        """Add any card of `pool`, which includes those held. Then keep the hands with one kind."""
        left = np.maximum(pool - self.counts, 0)
        if holding is not None:
            left *= (self.counts[:, holding, None] > 0) | (np.arange(MAX_KINDS) == holding)
        rows, kinds = left.nonzero()
        keys, firsts, merged = np.unique(self._keys[rows] + _KEYS[kinds], True, True)
        parts = self.weights[rows] * left[rows, kinds, None]
        self.weights = np.stack([np.bincount(merged, part, len(keys)) for part in parts.T], 1)
        self._keys, self.counts = keys, self.counts[rows[firsts]]
        self.counts[np.arange(len(keys)), kinds[firsts]] += 1
        if len(keys) > MAX_HANDS:
            self._thin()

    def play(self, kind: int, chances: Weights) -> None:
        self.weights = self.weights * chances
        self.weights /= self.weights.sum()
        self.counts[:, kind] -= 1
        self._keys = self._keys - _KEYS[kind]

    def cards(self, numbers: KindNumbers) -> CardCodes:
        rows, kinds = self.counts.nonzero()
        cards = numbers.first_codes[kinds].repeat(self.counts[rows, kinds])
        return cards.reshape(len(self.counts), -1)

    def _thin(self) -> None:
        """Keep the likely hands, and a fair sample of the rest at a weight that makes up for it."""
        shares = (self.weights / np.maximum(self.weights.sum(axis=0), 1e-300)).mean(axis=1)
        chances = np.minimum(shares * MAX_HANDS * _SHARE_SAMPLED, 1)
        kept = np.diff(np.floor(chances.cumsum() + self._generator.random()), prepend=0) > 0
        self.weights = self.weights[kept] / chances[kept, None]
        self.counts, self._keys, self.is_complete = self.counts[kept], self._keys[kept], False


def beliefs_in(
    position: Position, priors: Mapping[int, OpponentPrior], next_seed: Callable[[], int]
) -> dict[int, Belief]:
    """For each other seat in the hand."""
    if position.turns is None:
        return {seat: _typical(position, seat, priors[seat]) for seat in position.others_in_hand}
    beliefs, generator = {}, np.random.default_rng(next_seed())
    for seat in position.others_in_hand:
        styles = styles_of(position, seat, priors[seat])
        turns = _own_turns(position.rules, position.turns, position.unseen, seat)
        hands = _follow(position.setups, turns, priors[seat], styles, generator)
        beliefs[seat] = Belief(hands.cards(kind_numbers(position.rules)), hands.weights)
    return beliefs


def work_of_beliefs(position: Position, priors: Mapping[int, OpponentPrior]) -> float:
    turns, hands = _recent(position.rules, position.turns or ()), _most_hands(position.rules)
    asked = (priors[turn.seat].models for turn, _ in turns if turn.seat != position.seat)
    return sum(
        _WORK_A_TURN + hands * sum(m.work * m.askings for m in models if m.plan is None)
        for models in asked
    )


def _most_hands(rules: Rules) -> int:
    return int(min(len(rules.kinds) ** (rules.hand_size - 1), MAX_HANDS))


def _recent(rules: Rules, turns: Turns) -> Turns:
    return turns[-(MAX_TURNS if _most_hands(rules) < MAX_HANDS else _TURNS_OF_LARGE_HANDS) :]


def styles_of(position: Position, seat: int, prior: OpponentPrior) -> Weights:
    """The chance of each model, after the earlier hands."""
    chances = np.array(prior.chances)
    for hand in position.earlier if len(chances) > 1 else ():
        chances *= _evidence(hand, seat, prior)
    return np.asarray(chances / chances.sum())


@functools.lru_cache(maxsize=1024)
def _evidence(hand: PublicHand, seat: int, prior: OpponentPrior) -> Weights:
    """How well each model explains a seat's play in a finished hand."""
    even, all_turns = np.ones(len(prior.models)), _turns_of(hand)
    if not all_turns:
        return even
    (last, before), kinds = all_turns[-1], kind_numbers(hand.rules)
    unseen = before.unplayed() - kinds.counts(last.cards)
    turns = _own_turns(hand.rules, all_turns, unseen, seat)
    setups = Setups(hand.rules, len(hand.lives), None)
    hands = _follow(setups, turns, prior, even, np.random.default_rng(0))
    if turns and turns[-1][0].action is None and hands.is_complete:
        # It showed its cards: one was just drawn, and the others it had chosen to keep.
        stuck, _, pool = turns[-1]
        drawn = kinds.counts(stuck.cards) - hands.counts
        ways = (drawn >= 0).all(axis=1) * (drawn * (pool - hands.counts)).sum(axis=1)
        if hands.counts.any() and (evidence := np.maximum(ways, 0) @ hands.weights).all():
            return np.asarray(evidence / evidence.max())
    return np.asarray(hands.weights.sum(axis=0))


@functools.lru_cache(maxsize=16)
def _turns_of(hand: PublicHand) -> Turns:
    game = PublicGame.after(hand)
    return game.turns if game else []


def _own_turns(
    rules: Rules, turns: Turns, unseen: Indices, seat: int
) -> list[tuple[PublicTurn, Redacted, Indices]]:
    """Each with the cards that the seat could then hold: those still unseen, or that it will show.

    Cards from before a reshuffle can only be told to have been in somebody's hand.
    """
    own, pool, kinds = [], unseen, kind_numbers(rules)
    for turn, before in reversed(_recent(rules, turns)):
        pool = pool + kinds.counts(dict(turn.laid_down).get(seat, ()))
        if turn.reshuffled:
            pool = before.unplayed()
        elif turn.seat == seat:
            pool = pool + kinds.counts(turn.cards)
        if turn.seat == seat:
            own.append((turn, before, pool))
    return own[::-1]


def _follow(
    setups: Setups,
    turns: list[tuple[PublicTurn, Redacted, Indices]],
    prior: OpponentPrior,
    styles: Weights,
    generator: np.random.Generator,
) -> HandFilter:
    rules, hands = setups.rule_sets[0], HandFilter(styles, generator)
    kinds, models = kind_numbers(rules), prior.models
    is_new = True
    for turn, before, pool in turns:
        if turn.action is None:
            break
        kind, styles = kinds.of(turn.cards[0]), hands.weights.sum(axis=0)
        if turn.action == rules.exchange:
            hands, is_new = HandFilter(styles, generator), True
            continue
        if not is_new:
            hands.draw(pool, kind)
        if is_new or not hands.weights.any():  # a reshuffle can rule out every hand
            hands = HandFilter(styles, generator)
            for _ in range(rules.hand_size - 1):
                hands.draw(pool)
            hands.draw(pool, kind)
        count, seed = len(hands.counts), int(generator.integers(2**63))
        store = store_for(setups, count * max(model.askings for model in models), models)
        suppose_hands(store, before, hands.cards(kinds), seed)
        chances = np.stack([model.chances(store, count, turn.action, seed) for model in models], 1)
        choices = np.bitwise_count(store.legal_bits[:count, None])
        chances = np.where(choices == 1, 1, chances + prior.slip * (1 / choices - chances))
        hands.play(kind, chances)
        is_new = False
    return hands


def _typical(position: Position, seat: int, prior: OpponentPrior) -> Belief:
    """With no plays to go on, a seat holds what its models hold in its place at such a total."""
    rules, view, numbers = position.rules, position.view, kind_numbers(position.rules)
    is_before_us = seat == seats_after(position.seat, view.direction(), view.in_hand())[-1]
    parts = []
    for model in prior.models:
        totals, piles, hands = _self_play(model, rules, len(position.lives))
        distances = abs(totals - position.total) + np.maximum(len(view.pile()) - piles, 0) / 2
        parts.append(hands[distances.argsort(kind="stable")[:_NEAREST], int(is_before_us)])
    cards = np.concatenate(parts)
    kinds = numbers.by_code[cards]
    # Those games had the whole deck to draw from, and here some of it has been seen.
    before = np.tril(kinds[:, :, None] == kinds[:, None, :], -1).sum(axis=2)
    fits = np.maximum(position.unseen[kinds] - before, 0) / (numbers.copies[kinds] - before)
    weights = np.eye(len(parts)).repeat([len(part) for part in parts], axis=0)
    weights *= fits.prod(axis=1)[:, None]
    styles = styles_of(position, seat, prior)
    if not weights.any(axis=0).all():
        return Belief(np.empty((1, 0), np.uint8), styles[None])
    return Belief(cards, weights / weights.sum(axis=0) * styles)


@functools.lru_cache(maxsize=32)
def _self_play(model: Model, rules: Rules, players: int) -> tuple[Indices, Indices, CardCodes]:
    """By position: the total, the size of the pile, and the next and previous players' hands."""
    count = _SLOW_GAMES if model.needs_views else _GAMES
    batch = Batch(count, players, rules, 0, on_illegal="random", history=model.needs_views)
    store, player, parts = batch.store, model.player(0), []
    order = np.empty((count, players), np.int8)
    for _ in range(_MOVES):
        store.write_seats_by_place(order)
        seats = order[:, 1], order[store.all, np.bitwise_count(store.in_hand_bits) - 1]
        hands = store.card_codes[store.all[:, None], np.stack(seats, 1), : rules.hand_size]
        parts.append((store.totals.astype(np.int64), store.pile_sizes.astype(np.int64), hands))
        batch.step(player.actions(store, store.all))
    totals, piles, hands = map(np.concatenate, zip(*parts, strict=True))
    return totals, piles, hands
