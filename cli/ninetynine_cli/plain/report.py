"""The table, hints and help as lines of text."""

from rich.table import Table
from rich.text import Text

from ninetynine_cli.output import err, out
from ninetynine_cli.session.explanations import rule_notes, tips
from ninetynine_cli.session.hint import Hint
from ninetynine_cli.session.moment import Moment
from ninetynine_cli.session.narration import Line, choice_words, direction_words
from ninetynine_cli.storage.folder import DataFolder
from ninetynine_env.games.choices import face, options_of
from ninetynine_env.games.describe import card_effects, rules_in_words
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


def say_seats(moment: Moment) -> None:
    say(f"Rules: {moment.rules.name}. Clockwise: {', '.join(map(str, moment.seats))}.")


def say_turn(moment: Moment, seat: int) -> None:
    lives = ", ".join(_lives_of(moment, each) for each in range(len(moment.seats)))
    following = moment.seats[moment.order_of_play(seat)[1]].name
    say()
    say(
        Text.assemble(
            (f"Total {moment.total}", "bold"),
            f" | {direction_words(moment)}, {following} next | lives: {lives}",
        )
    )
    cards = (_card_text(moment, card) for card in moment.hands[seat] if card is not None)
    say(Text.assemble("Your hand:  ", Text("   ").join(cards)))


def say_hint(hint: Hint, moment: Moment) -> None:
    say(f"Play {choice_words(moment, hint.best)}: {hint.reason}.")
    plays = [choice_words(moment, chance.choice) for chance in hint.chances]
    for play, chance in zip(plays, hint.chances, strict=True):
        chances = f"survives this hand {chance.survival:>4.0%}, wins the game {chance.win:>4.0%}"
        say(f"  {play:<{max(map(len, plays))}}  {chances}")


def say_counter(moment: Moment) -> None:
    counts = (
        f"{rank}: {left} of {copies}" for rank, (left, copies) in moment.unseen_escapes().items()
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


def _lives_of(moment: Moment, seat: int) -> str:
    lives = moment.lives[seat]
    sits_out = lives and seat not in moment.in_hand
    return f"{moment.names[seat]} {lives or 'out'}{' (sits out)' if sits_out else ''}"


def _card_text(moment: Moment, card: Card) -> Text:
    rules = moment.rules
    options = options_of(rules, moment.total, card)
    if legal := [choice for choice in options if choice.legal]:
        totals = " or ".join(dict.fromkeys(str(choice.total) for choice in legal))
        own = [rules.actions[choice.action][1] for choice in legal]
        turns = [word for word in _TURNS if any(getattr(option, word) for option in own)]
        return Text.assemble((face(card), "bold"), f" ({', '.join([totals, *turns])})")
    miss = min(choice.total for choice in options)
    why = f"{miss}, too high" if miss > rules.limit else f"not at {rules.limit}"
    return Text(f"[x {face(card)}: {why}]", "dim")
