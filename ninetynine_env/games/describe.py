"""A view in words: all that a person or a language model needs in order to play."""

from collections.abc import Iterator, Sequence

from ninetynine_env.core.limits import FIRST_OF_TWO
from ninetynine_env.games.choices import (
    ViewLike,
    legal_choices,
    option_label,
    penalties_in_words,
    play_name,
    seat_name,
    seats_after,
)
from ninetynine_env.rules.cards import Card, spelt
from ninetynine_env.rules.penalties import grouped, lives_in_words
from ninetynine_env.rules.rules import Rules

MOST_PLAYS = 100


def describe(view: ViewLike) -> str:
    parts = _rules(view.rules), _position(view), _plays(view), _turn(view)
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _rules(rules: Rules) -> list[str]:
    return [
        f"The card game 99 (rules: {rules.name}). {rules_in_words(rules)}",
        f"Each hand starts from {_start(rules)}, with a new deal. What the cards do to the total:",
        *(f"- {names}: {effect}" for names, effect in card_effects(rules)),
    ]


def _start(rules: Rules) -> str:
    return "a card that is turned up" if rules.fixed_start is None else f"a total of {rules.start}"


def _position(view: ViewLike) -> list[str]:
    players = len(view.lives)
    lives = (f"{_who(view, seat)}: {_standing(view, seat)}" for seat in range(players))
    lines = [f"You are {seat_name(view.seat)}, of {players}. Lives left, {'; '.join(lives)}."]
    if view.to_play is None:
        return lines
    order = [view.to_play, *seats_after(view.to_play, view.direction, view.in_hand)]
    lines += [
        f"Order of play now: {', '.join(_who(view, seat) for seat in order)}.",
        f"The stock has {view.stock_size} cards. Face up on the pile: {_cards(view.pile)}.",
    ]
    if view.turned_up:
        lines.append(f"Turned up at the start: {_cards(view.turned_up)}.")
    if view.plays_owed:
        due = "first" if view.plays_owed == FIRST_OF_TWO else "second"
        lines.append(f"Two plays are owed, by {_who(view, view.to_play)}. The {due} is due.")
    return lines


def _plays(view: ViewLike) -> list[str]:
    history = view.history
    if not history or view.to_play is None:
        return []
    heading = f"The last {MOST_PLAYS} plays" if len(history) > MOST_PLAYS else "Plays"
    lines = [f"{heading} of this hand, oldest first:"]
    for number, play in list(enumerate(history, 1))[-MOST_PLAYS:]:
        name = play_name(str(play.card), option_label(view.rules, play.action), play.target)
        lost = (
            f"; {_who(view, own.seat)} lost {lives_in_words(own.lives)}"
            for own in view.penalties
            if own.after == number
        )
        lines.append(f"- {_who(view, play.seat)}: {name} (total {play.total}{''.join(lost)})")
    return lines


def _turn(view: ViewLike) -> list[str]:
    if view.to_play is None:
        left = [seat for seat, lives in enumerate(view.lives) if lives]
        return [f"The game is over. Winner: {_who(view, left[0]) if len(left) == 1 else 'nobody'}."]
    lines = [f"The total is {view.total}. Your cards: {_cards(view.hand)}."]
    if not view.legal_actions:
        return [*lines, f"It is the turn of {seat_name(view.to_play)}."]
    lines.append("It is your turn. Answer with one of these plays, listed with the total it makes:")
    listed: dict[int, str] = {}  # cards that play alike are one play
    for choice in legal_choices(view):
        name = play_name(str(choice.card), choice.label, choice.target)
        costs = penalties_in_words(view.rules, view.total, choice.total)
        listed.setdefault(
            choice.action, f"- {name} ({'; '.join([f'total {choice.total}', *costs])})"
        )
    return [*lines, *listed.values()]


def _standing(view: ViewLike, seat: int) -> str:
    if not view.lives[seat]:
        return "0 (out)"
    sits_out = view.to_play is not None and seat not in view.in_hand
    return f"{view.lives[seat]}{' (sits out this hand)' if sits_out else ''}"


def _who(view: ViewLike, seat: int) -> str:
    return "you" if seat == view.seat else seat_name(seat)


def _cards(cards: Sequence[Card]) -> str:
    return spelt(cards) or "none"


def rules_in_words(rules: Rules) -> str:
    """The procedure, in a paragraph."""
    floor = "may go negative" if rules.floor is None else f"never goes below {rules.floor}"
    cards = f"{rules.hand_size} card{'s' * (rules.hand_size > 1)}"
    lives = f"{rules.lives} {'lives' if rules.lives > 1 else 'life'}"
    sits_out = " and sits out until one player is left in the hand" * (rules.when_stuck != "deal")
    rotates = " The lead moves clockwise with each hand." * (rules.lead == "rotate")
    escapes = ", ".join(kind.name for kind in rules.kinds if rules.is_escape(kind.cards[0]))
    return (
        f"Each player has {cards} and {lives}. Play a card, then draw one. The total may not pass "
        f"{rules.limit}, and {floor}. A player with no legal card loses "
        f"{lives_in_words(rules.stuck_costs)}{sits_out}, and the last player in wins.{rotates}"
        f"{''.join(f' {own}' for own in _newer_rules(rules))} Escapes, which can be played "
        f"at {rules.limit}: {escapes or 'none'}. After {rules.max_moves:,} moves nobody wins."
    )


def _newer_rules(rules: Rules) -> Iterator[str]:
    if rules.fixed_start is None:
        yield "Cards are turned up until one simply adds a number, which starts the total."
    elif rules.start:
        yield f"The total starts at {rules.start}."
    for verb, costs in ("Landing on", rules.landing), ("Passing", rules.passing):
        yield from (f"{verb} {totals} {cost.clause}." for totals, cost in grouped(costs).items())
    if any(option.play_two for _, option in rules.actions):
        yield (
            "A player who owes two plays draws after each. The first cannot be a card that makes "
            "the next player play two, and does not pass the turn, unless it passes on the two "
            "owed."
        )
    if rules.exchange is not None:
        yield "A player who holds only dead cards exchanges them all, which adds 0."


def card_effects(rules: Rules) -> list[tuple[str, str]]:
    """Each effect with the cards that have it. Those that add their own number share a row."""
    names_by_effect: dict[str, list[str]] = {}
    for kind in rules.kinds:
        effect = " or ".join(option.describe(rules.limit) for option in kind.options)
        effect = (
            "+ its number"
            if effect in (f"+{kind.rank}", kind.rank if rules.own_deck else "")
            else effect
        )
        names_by_effect.setdefault(effect, []).append(kind.name)
    return [(", ".join(names), effect) for effect, names in names_by_effect.items()]
