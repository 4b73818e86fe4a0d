"""The table, hints, reviews and your record as lines of text."""

from collections.abc import Sequence

from rich import box
from rich.progress import track
from rich.table import Column, Table
from rich.text import Text

from ninetynine_cli.game_setup import SeatLabel, opponents_words
from ninetynine_cli.output import err, out, shell_words
from ninetynine_cli.session.analysis import CostlyPlay, Hint, Review, worst_first
from ninetynine_cli.session.narration import (
    Line,
    choice_words,
    ordinal,
    rule_notes,
    tips,
)
from ninetynine_cli.storage.folder import DataFolder
from ninetynine_cli.storage.record import OUTCOMES, FinishedGame, level_records, winning_streaks
from ninetynine_env.games.choices import face, options_of
from ninetynine_env.games.describe import card_effects, rules_in_words
from ninetynine_env.rendering.table import TableState
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.rules import Rules

HOW_TO_PLAY = "Type a card to play it (k, ten, qh, a 11), or hint, counter, help or quit."
_TURNS = ("reverse", "skip", "choose")
_STYLES = {"deal": "bold", "note": "dim", "loss": "yellow", "result": "bold", "trouble": "yellow"}


def say(words: str | Text = "", style: str | None = None) -> None:
    """One line, however narrow the terminal."""
    out.print(words, style=style, soft_wrap=True)


def say_notices(folder: DataFolder) -> None:
    for notice in folder.take_notices():
        err.print(notice, style="yellow", soft_wrap=True)


def say_line(line: Line, aside: str = "") -> None:
    if line.kind in ("deal", "result"):
        say()
    if line.kind == "play":
        say(
            Text.assemble(f"  {line.words}. Total ", (str(line.total), "bold"), ".", (aside, "dim"))
        )
    else:
        say("  " * (line.kind == "note") + line.words, _STYLES[line.kind])


def say_seats(rules: Rules, seats: Sequence[SeatLabel]) -> None:
    say(f"Rules: {rules.name}. Clockwise: {', '.join(map(str, seats))}.")


def say_turn(table: TableState, seat: int) -> None:
    lives = ", ".join(_lives_of(table, each) for each in range(len(table.names)))
    following = table.names[table.order_of_play(seat)[1]]
    say()
    say(
        Text.assemble(
            (f"Total {table.total}", "bold"),
            f" | {table.direction_name}, {following} next | lives: {lives}",
        )
    )
    cards = (_card_text(table, card) for card in table.hands[seat] if card is not None)
    say(Text.assemble("Your hand:  ", Text("   ").join(cards)))


def say_hint(hint: Hint, table: TableState) -> None:
    say(f"Play {choice_words(table, hint.best)}: {hint.reason}.")
    plays = [choice_words(table, chance.choice) for chance in hint.chances]
    for play, chance in zip(plays, hint.chances, strict=True):
        chances = f"survives this hand {chance.survival:>4.0%}, wins the game {chance.win:>4.0%}"
        say(f"  {play:<{max(map(len, plays))}}  {chances}")


def say_counter(table: TableState) -> None:
    counts = (
        f"{rank}: {left} of {copies}" for rank, (left, copies) in table.unseen_escapes().items()
    )
    say(f"Escapes not yet seen. {', '.join(counts) or 'These rules have none'}.")


def say_help(rules: Rules) -> None:
    effects = Table.grid(padding=(0, 2), pad_edge=True)
    for row in card_effects(rules):
        effects.add_row(*row)
    out.print(rules_in_words(rules), *rule_notes(rules))
    out.print(effects)
    for tip in tips(rules):
        out.print(f"- {tip}")
    say(HOW_TO_PLAY)


def _lives_of(table: TableState, seat: int) -> str:
    return f"{table.names[seat]} {table.lives[seat] or 'out'}{' (sits out)' * table.sits_out(seat)}"


def _card_text(table: TableState, card: Card) -> Text:
    rules = table.rules
    options = options_of(rules, table.total, card)
    if legal := [choice for choice in options if choice.legal]:
        totals = " or ".join(dict.fromkeys(str(choice.total) for choice in legal))
        own = [rules.actions[choice.action][1] for choice in legal]
        turns = [word for word in _TURNS if any(getattr(option, word) for option in own)]
        return Text.assemble((face(card), "bold"), f" ({', '.join([totals, *turns])})")
    miss = min(choice.total for choice in options)
    why = f"{miss}, too high" if miss > rules.limit else f"not at {rules.limit}"
    return Text(f"[x {face(card)}: {why}]", "dim")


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


def say_costly_plays(review: Review) -> None:
    if not review.num_decisions:
        return
    verdicts = track(
        review.judge(),
        "Weighing each play",
        review.num_decisions,
        console=err,
        transient=True,
        disable=not err.is_terminal,
    )
    costly = worst_first([play for play in verdicts if play])
    say()
    if not costly:
        say(f"No play cost {review.whom} more than sampling error could explain.")
        return
    say(f"The plays that cost {review.whom} most, on what could be known then:", "bold")
    for play in costly:
        table = review.steps[play.step].table
        place = f"Hand {table.hand_number}, at {table.total} with {_cards(table, review.seat)}"
        say(f"  {place} (play {review.play_number(play.step)}): {_cost_words(play, table)}")


def _cost_words(play: CostlyPlay, table: TableState) -> str:
    best, played, share = play.chances[0], play.played, f".{play.digits}%"
    return (
        f"{choice_words(table, best.choice)} wins the game {best.win:{share}} of the time, "
        f"and {choice_words(table, played.choice)} {played.win:{share}}: {play.reason}."
    )


def _cards(table: TableState, seat: int) -> str:
    return " ".join(map(face, table.hands[seat]))


def say_record(games: list[FinishedGame], latest: int) -> None:
    if not games:
        say("You have finished no game yet. Start one with: ninetynine play")
        return
    out.print(_by_level(games))
    now, best = winning_streaks(games)
    say(f"Wins in a row: {now} now, {best} at best. Playing since {games[0].ended:%Y-%m-%d}.")
    if latest:
        say("\nYour latest games:", "bold")
    for game in games[::-1][:latest]:
        place = "" if game.place is None else f", {ordinal(game.place)} of {game.num_players},"
        against = opponents_words(game.opponents, game.rules)
        say(f"  {game.ended:%Y-%m-%d %H:%M}  {game.outcome}{place} {against}")
        say(f"    ninetynine replay {shell_words(game.replay)}", "dim")


def _by_level(games: list[FinishedGame]) -> Table:
    happened = {"won", "lost"} | {game.outcome for game in games}
    outcomes = [outcome for outcome in OUTCOMES if outcome in happened]
    numbers = ("players", "games", *outcomes, "win rate", "mean place", "best streak")
    table = Table(
        Column("level", overflow="fold"),
        Column("rules", overflow="fold"),
        *(Column(each.replace(" ", "\n"), justify="right", no_wrap=True) for each in numbers),
        box=box.SIMPLE_HEAD,
        padding=0,
    )
    for record in level_records(games):
        played, counts, place = len(record.games), record.outcomes, record.mean_place
        table.add_row(
            record.level,
            record.rules,
            *map(str, (record.num_players, played, *(counts[outcome] for outcome in outcomes))),
            f"{counts['won'] / played:.0%}",
            "-" if place is None else f"{place:.1f}",
            str(winning_streaks(record.games)[1]),
        )
    return table
