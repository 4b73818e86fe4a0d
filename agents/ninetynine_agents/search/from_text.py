"""Positions at a real table, as a player describes them. One that cannot arise is refused."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ninetynine_agents.search.position import Position
from ninetynine_env.core.limits import MAX_LIVES
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.choices import choice_at
from ninetynine_env.games.parse import choices_meant
from ninetynine_env.rules.cards import Card, NamedCards
from ninetynine_env.rules.deals import turned_total
from ninetynine_env.rules.rules import RANGES, Rules
from ninetynine_env.store.public_hands import PublicGame

_MAX_READINGS = 64  # of plays that leave something open, such as what an Ace was played as
_SINCE_THE_DEAL = "List only the cards played since the last deal or reshuffle."


@dataclass(frozen=True)
class ReportedTurn:
    """A play, perhaps with its option and the place of its target; or a stuck player's cards."""

    text: str
    cards: tuple[NamedCards, ...]
    option: str = ""
    target: int = 0
    is_stuck: bool = False  # with no cards and not stuck, it is an exchange


def position_from_pile(
    rules: Rules,
    lives: Sequence[int],
    hand: Sequence[NamedCards],
    total: int,
    pile: Sequence[NamedCards],
    plays_owed: int = 0,
) -> Position:
    """You are seat 0. Nothing is known of who played what."""
    held, played = _held(rules, hand), [_card(rules, named) for named in pile]
    lowers = any(rules.total_after(0, action) < 0 for action in range(rules.num_actions))
    lowers |= (rules.fixed_start or 0) < 0
    floor = RANGES["floor"][0] if rules.floor is None else rules.floor
    total = whole_number("The total", total, floor if lowers else 0, rules.limit)
    for kind in rules.kinds:
        own, others = (sum(card in kind.cards for card in cards) for cards in (held, played))
        if own + others > kind.copies:
            raise NinetyNineError(
                f"The deck has {kind.copies} of rank {kind.name}, but you list {own + others}: "
                f"{own} in your hand and {others} played. {_SINCE_THE_DEAL}"
            )
    if len(played) > (most := len(rules.deck) - len(lives) * rules.hand_size):
        raise NinetyNineError(
            f"With {len(lives)} players holding cards the pile has at most {most}, and you list "
            f"{len(played)}. {_SINCE_THE_DEAL}"
        )
    if total < (lowest := lowest_total(rules, held, played)):
        raise NinetyNineError(
            f"With these cards in your hand and on the pile the total is at least {lowest}, not "
            f"{total}. {_SINCE_THE_DEAL}"
        )
    if total == rules.fixed_start and not (played or plays_owed):
        return position_from_plays(rules, lives, hand, total, ())
    rest = list(rules.deck)
    cards = [rest.pop(_place_of_kind(rules, rest, card)) for card in (*held, *played)]
    game = PublicGame(rules, lives, 0)
    game.skip_to(total, cards[len(held) :], plays_owed)
    return Position(game.view_holding(held)._replace(past=None))


def position_from_plays(
    rules: Rules,
    lives: Sequence[int],
    hand: Sequence[NamedCards],
    total: int | None,
    plays: Sequence[ReportedTurn],
    turned_up: Sequence[NamedCards] = (),
) -> Position:
    """You are seat 0, and to play after `plays`, which begin at the deal. So are `lives`."""
    held, players = _held(rules, hand), len(lives)
    # Any seat may have led, but only one lead brings the turn to you. Lives do not decide which.
    turned = _turned(rules, turned_up, players)
    start = PublicGame(rules, [MAX_LIVES] * players, 0, 0, turned)
    readings = _readings(start, rules, held, plays)
    ends = sorted({reading.total for reading in readings})
    readings = [reading for reading in readings if total in (None, reading.total)]
    if not readings:
        raise NinetyNineError(
            f"These plays make the total {' or '.join(map(str, ends))}, not {total}. "
            "List every play since the deal, your own too."
        )
    for number, turns in enumerate(zip(*(reading.turns for reading in readings), strict=True)):
        if len(actions := sorted({turn.action or 0 for turn, _ in turns})) > 1:
            raise _refusal(number, plays, _could_be(rules, actions))
    # A penalty may have put a player out, and then another lead may be the one.
    for step in range(players):
        game = PublicGame(rules, lives, (step - readings[0].to_play) % players, 0, turned)
        for turn, _ in readings[0].turns:
            if not game.has_ended:
                game.show(turn.cards, turn.action)
        if game.to_play == 0 and not game.has_ended:
            break
    else:
        raise NinetyNineError(
            "With these lives, the plays do not bring the turn to you. Check --lives."
        )
    for card in held:
        if (own := sum(_are_alike(rules, card, each) for each in held)) > game.unplayed(card):
            raise NinetyNineError(
                f"You hold {own} of rank {card.rank}, but only {game.unplayed(card)} can be "
                "in a hand or the stock."
            )
    return Position(game.view_holding(held), game.turns)


def _turned(rules: Rules, named: Sequence[NamedCards], players: int) -> list[Card]:
    if (rules.fixed_start is None) != bool(named):
        raise NinetyNineError(
            "These rules turn no card up, so leave --turned out."
            if named
            else "These rules turn a card up to start the total. Name it with --turned."
        )
    cards = [_card(rules, own) for own in named]
    kinds = [rules.kind_of(rules.actions_of(card)[0]) for card in cards]
    starts = [turned_total(kind, rules.limit) > 0 for kind in kinds]
    stock = len(rules.deck) - players * rules.hand_size
    if any(starts[:-1]) or len(cards) > stock or not all(starts[-1:] if len(cards) < stock else ()):
        raise NinetyNineError(
            "--turned lists the cards turned up, in order. Only the last is one that simply adds."
        )
    for kind in kinds:
        if kinds.count(kind) > kind.copies:
            raise NinetyNineError(f"The deck has only {kind.copies} of rank {kind.name}.")
    return cards


def lowest_total(rules: Rules, hand: Sequence[Card], played: Sequence[Card]) -> float:
    """A bound that supposes that every card that lowers the total was played, and played last."""
    if rules.beyond_version_1:
        return -math.inf
    adds: dict[str, int] = {}  # by rank, the least that it adds
    starts: list[float] = []  # the totals that a card may have set
    for rank, option in rules.actions:
        factor, number = option.change(rules.limit)
        if factor == 0:
            starts.append(number)
        elif factor == 1:
            adds[rank] = min(number, adds.get(rank, number))
        else:
            return -math.inf  # the bound holds only for sums
    others = Counter(card.rank for card in rules.deck) - Counter(card.rank for card in hand)
    fall = sum(min(0, adds.get(rank, 0)) for rank in others.elements())
    if sum(adds.get(rank, 0) for rank in others.elements()) + fall <= 0:
        return -math.inf  # the total may sink further with every reshuffle
    if all(card.rank in adds for card in played):
        # Where a hand plays on, the pile also holds cards that were shown and never played.
        counted = () if rules.when_stuck == "play_on" else played
        starts.append(sum(max(0, adds[card.rank]) for card in counted))
    elif rules.when_stuck == "play_on":
        starts.append(0)
    return min(starts, default=0) + fall


def _readings(
    start: PublicGame, rules: Rules, held: list[Card], plays: Sequence[ReportedTurn]
) -> list[PublicGame]:
    """Every way in which the plays can have happened, or the first that cannot."""
    readings = [start]
    # With no reshuffle to come, a card that you still hold cannot have been played.
    kept = (
        held
        if sum(not said.is_stuck and (len(said.cards) or rules.hand_size) for said in plays)
        <= start.stock_size
        else []
    )
    for number, said in enumerate(plays):
        following, refusals = [], []
        for reading in readings:
            try:
                following += _after(reading, rules, kept, said)
            except NinetyNineError as refusal:
                refusals.append(refusal)
        if not following:
            raise _refusal(number, plays, str(refusals[0]))
        if len(following) > _MAX_READINGS:
            actions = sorted({reading.turns[-1][0].action or 0 for reading in following})
            raise _refusal(number, plays, _could_be(rules, actions))
        readings = following
    return readings


def _after(
    before: PublicGame, rules: Rules, kept: list[Card], said: ReportedTurn
) -> list[PublicGame]:
    def check_is_left(card: Card, shown: Sequence[Card]) -> None:
        own, count = (sum(_are_alike(rules, card, c) for c in each) for each in (kept, shown))
        if before.unplayed(card) < own + count:
            yours = f", beside the {own} in your hand" if own else ""
            raise NinetyNineError(f"The deck has no more of rank {card.rank} by then{yours}.")

    if before.has_ended:
        raise NinetyNineError(
            "The hand had ended by then. List only the plays since the last deal."
        )
    if not (said.cards or said.is_stuck):
        assert rules.exchange is not None
        left: list[Card] = []
        for card in (kind.cards[0] for kind in rules.kinds if rules.is_dead(kind.cards[0])):
            left += [card] * (before.unplayed(card) - sum(_are_alike(rules, card, c) for c in kept))
        if len(left) < rules.hand_size:
            raise NinetyNineError("Too few dead cards are left by then for a hand of them.")
        (after := before.copy()).show(tuple(left[: rules.hand_size]), rules.exchange)
        return [after]
    if said.is_stuck:
        cards = tuple(_card(rules, named) for named in said.cards)
        if len(cards) != rules.hand_size:
            raise NinetyNineError(f"A player who is stuck shows {rules.hand_size} cards.")
        if rules.exchange is not None and all(map(rules.is_dead, cards)):
            raise NinetyNineError('A hand of dead cards is not stuck. Write "exchange".')
        for card in cards:
            check_is_left(card, cards)
            if any(map(before.fits, rules.actions_of(card))):
                raise NinetyNineError(f"The {card.rank} could have been played at {before.total}.")
        (after := before.copy()).show(cards, None)
        if after.has_ended:
            raise NinetyNineError("That ended the hand. List only the plays since the last deal.")
        return [after]

    ways = [
        choice_at(rules, before.total, card, action)
        for card in _cards(rules, said.cards[0])
        for action in rules.actions_of(card)
    ]
    meant = [
        (choice.card, choice.action)
        for choice in choices_meant(said.option, ways, rules)
        if said.target in (0, rules.targets[choice.action])
    ]
    if not meant:
        listed = " or ".join(rules.action_name(choice.action) for choice in ways)
        raise NinetyNineError(f"That card is played as {listed}.")
    if not (fitting := [(card, action) for card, action in meant if before.fits(action)]):
        made = min(rules.total_after(before.total, action) for _, action in meant)
        past = f"It would make {made}, which is past {rules.limit}."
        raise NinetyNineError(past if made > rules.limit else f"It is not legal at {before.total}.")
    following, refusal = [], None
    for card, action in fitting:
        try:
            check_is_left(card, [card])
        except NinetyNineError as error:
            refusal = error
            continue
        following.append(before.copy())
        following[-1].show((card,), action)
    if refusal and not following:
        raise refusal
    return following


def _cards(rules: Rules, named: NamedCards) -> list[Card]:
    """One card of each kind that it could be. Where suits never matter, any suit will do."""
    fitting = (
        [card for card in kind.cards if card in named.cards] or (() if rules.cards else kind.cards)
        for kind in rules.kinds
        if kind.rank == named.rank
    )
    if not (found := [cards[0] for cards in fitting if cards]):
        raise NinetyNineError(f"The deck has 0 of rank {named.name}.")
    return found


def _card(rules: Rules, named: NamedCards) -> Card:
    card, *others = _cards(rules, named)
    if others:
        raise NinetyNineError(
            f"Under these rules the suit of a {named.rank} matters. Write it, as in {card}."
        )
    return card


def _could_be(rules: Rules, actions: Sequence[int]) -> str:
    return f"It could be {' or '.join(map(rules.action_name, actions))}. Say which."


def _refusal(number: int, plays: Sequence[ReportedTurn], cause: str) -> NinetyNineError:
    return NinetyNineError(f"Play {number + 1}, {brief(plays[number].text)}: {cause}")


def _held(rules: Rules, hand: Sequence[NamedCards]) -> list[Card]:
    if len(hand) != rules.hand_size:
        raise NinetyNineError(
            f"A hand has {rules.hand_size} card{'s' * (rules.hand_size > 1)} under these rules, "
            f"and this one has {len(hand)}. List every card that you hold."
        )
    return [_card(rules, named) for named in hand]


def _are_alike(rules: Rules, card: Card, other: Card) -> bool:
    return rules.actions_of(card) == rules.actions_of(other)


def _place_of_kind(rules: Rules, cards: list[Card], card: Card) -> int:
    return next(place for place, other in enumerate(cards) if _are_alike(rules, card, other))
