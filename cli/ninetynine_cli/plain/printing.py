"""The table, the hint and the review as lines of text."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from ninetynine_cli.output import out, progress, say, tell
from ninetynine_cli.session.data_folder import DataFolder
from ninetynine_cli.session.hints import Hint
from ninetynine_cli.session.narration import (
    Line,
    as_object,
    cards_words,
    choice_words,
    owed_words,
    rule_notes,
    tips,
)
from ninetynine_cli.session.review import CostlyPlay, Review, worst_first
from ninetynine_cli.session.setup import YOU, SeatLabel, starting_at
from ninetynine_env.core.limits import NOBODY
from ninetynine_env.games.choices import face, penalties_in_words
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.options import words_on
from ninetynine_env.rules.rules import Rules

_STYLES = {"deal": "bold", "note": "dim", "loss": "yellow", "result": "bold", "trouble": "yellow"}


def how_to_play(rules: Rules) -> str:
    names = [name for name, _, _ in rules.own_deck if not rules.is_dead(name)]
    examples = ", ".join(dict.fromkeys(names[:1] + names[-1:])) or "k, ten, qh, a 11"
    return f"Type a card to play it ({examples}), or hint, counter, help or quit."


def say_notices(folder: DataFolder) -> None:
    for notice in folder.take_notices():
        tell(notice, "yellow")


def say_line(line: Line, aside: str = "") -> None:
    if line.kind in ("deal", "result"):
        say()
    if line.kind == "play":
        total = Text(str(line.total), "bold")
        say(Text.assemble(f"  {line.words}. Total ", total, ".", (aside, "dim")))
    else:
        say("  " * (line.kind == "note") + line.words, _STYLES[line.kind])


def say_seats(rules: Rules, seats: Sequence[SeatLabel]) -> None:
    say(f"Rules: {rules.name}. Clockwise: {', '.join(map(str, seats))}.")


def say_turn(table: TableState, seat: int) -> None:
    lives = ", ".join(_lives_of(table, each) for each in starting_at(seat, range(len(table.names))))
    following = table.names[table.order_of_play(seat)[1]]
    say()
    standing = f" | {table.direction_name}, {following} next | lives: {lives}"
    say(Text.assemble((f"Total {table.total}", "bold"), standing))
    cards = (_card_text(table, card) for card in table.hands[seat] if card is not None)
    whose = "Your" if table.names[seat] == YOU else f"{table.names[seat]}'s"
    say(Text.assemble(f"{whose} hand:  ", Text("   ").join(cards)))
    if table.must_exchange(seat):
        say("You hold only dead cards. Type exchange to lay them down and draw a new hand.")
    if table.plays_owed:
        say(owed_words(table))


def say_hint(hint: Hint, table: TableState) -> None:
    say(f"Play {choice_words(table, hint.best)}. {hint.reason.words}")
    plays = [choice_words(table, chance.choice) for chance in hint.chances]
    for play, chance in zip(plays, hint.chances, strict=True):
        chances = f"survives this hand {chance.survival:>4.0%}, wins the game {chance.win:>4.0%}"
        say(f"  {play:<{max(map(len, plays))}}  {chances}")


def say_counter(table: TableState) -> None:
    unseen = table.unseen_escapes()
    counts = (f"{rank}: {left} of {copies}" for rank, (left, copies) in unseen.items())
    say(f"Escapes not yet seen. {', '.join(counts) or 'These rules have none'}.")


def say_help(rules: Rules) -> None:
    effects = Table.grid(padding=(0, 2), pad_edge=True)
    for row in card_effects(rules):
        effects.add_row(*row)
    out.print(rules_in_words(rules), *rule_notes(rules))
    out.print(effects)
    for tip in tips(rules):
        out.print(f"- {tip}")
    say(how_to_play(rules))


def _lives_of(table: TableState, seat: int) -> str:
    return f"{table.names[seat]} {table.lives[seat] or 'out'}{' (sits out)' * table.sits_out(seat)}"


def _card_text(table: TableState, card: Card) -> Text:
    rules, made = table.rules, table.totals_made(card)
    if table.is_barred(card):
        why = f"{made[0]}, too high" if made[0] > rules.limit else f"not at {table.total}"
        if rules.is_dead(card) or not table.is_barred(card, NOBODY):
            why = "dead" if rules.is_dead(card) else "not first"
        return Text(f"[x {face(card)}: {why}]", "dim")
    legal = (own.action for own in table.options(card) if own.legal)
    turns = (
        own for action in legal for own in words_on(rules.actions[action][1], rules.limit, "turn")
    )
    does = [" or ".join(map(str, made)), *dict.fromkeys(turn.face for turn in turns if turn.face)]
    does += [own for total in made for own in penalties_in_words(rules, table.total, total)]
    return Text.assemble((face(card), "bold"), f" ({', '.join(does)})")


def say_game(review: Review) -> None:
    """Every deal and play, with the hand that each card came from."""
    say_seats(review.replay.rules, review.seats)
    plays = enumerate((step for step in review.steps if step.move), 1)
    for line in review.log:
        if line.kind == "play":
            number, step = next(plays)
            held = _cards(step.table, step.table.to_play or 0)
            say_line(line, f"  (held {held}; play {number})")
        else:
            say_line(line)


def say_costly_plays(review: Review, seat: int, figures: bool = False) -> None:
    found, count = [], review.num_decisions(seat)
    if not count:
        return
    with progress() as show:
        for done, play in enumerate(review.judge(seat), 1):
            show(done / count, "Weighing each play")
            found.append(play)
    say()
    if costly := worst_first(found):
        whom = as_object(review.seats[seat].name)
        say(f"The plays that cost {whom} most, on what could be known then:", "bold")
    for play in costly:
        table, number = review.steps[play.step].table, review.play_number(play.step)
        say(f"  Hand {table.hand_number}, holding {_cards(table, seat)} (play {number})")
        say(f"    {review.story(play)}")
        if figures:
            say(f"    {_figures(play, table)}")
    say(review.habit_words(seat, found), "bold")


def _figures(play: CostlyPlay, table: TableState) -> str:
    best, played, share = play.chances[0], play.played, f".{play.digits}%"
    return (
        f"{choice_words(table, best.choice)} wins the game {best.win:{share}} of the time, "
        f"and {choice_words(table, played.choice)} {played.win:{share}}."
    )


def _cards(table: TableState, seat: int) -> str:
    return cards_words(table.hands[seat])
