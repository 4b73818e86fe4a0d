"""`ninetynine rules` and `ninetynine agents`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from ninetynine_agents.bots.catalog import BOTS, LEVELS, bot_for_level
from ninetynine_cli.commands import RULES_HELP
from ninetynine_cli.output import out, say_rows
from ninetynine_env.core.limits import MAX_PLAYERS
from ninetynine_env.errors import whole_number
from ninetynine_env.games.describe import rules_in_words
from ninetynine_env.rules.options import words_of
from ninetynine_env.rules.presets import PRESETS
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules


def rules(
    source: Annotated[str, typer.Argument(metavar="[RULES]", help=RULES_HELP)] = "standard",
    players: Annotated[int, typer.Option(help="The table to number the actions for.")] = 2,
) -> None:
    """Say any rules in plain words, with the cards and their action numbers."""
    loaded = Rules.load(source).at(whole_number("--players", players, MIN_PLAYERS, MAX_PLAYERS))
    out.print(f"Rules: {loaded.name}", style="bold")
    say_rows([("card", "copies", "effect", "action"), *_card_rows(loaded)], worded=[0, 2])
    for sentence in _choices_in_words(loaded):
        out.print(sentence)
    out.print(f"\n{rules_in_words(loaded)}\n\n{_deck_in_words(loaded, players)}")
    if source == "standard":
        out.print("\nHouse rules, which combine with commas:", style="bold")
        for name, preset in list(PRESETS.items())[1:]:
            out.print(f"  {name:<16}{preset.summary}")


def _card_rows(rules: Rules) -> Iterator[tuple[object, ...]]:
    """A row for each way to play each kind of card."""
    for kind in rules.kinds:
        own = rules.actions_of(kind.cards[0])
        for option in kind.options:
            first, *rest = (action for action in own if rules.actions[action][1] == option)
            numbers = f"{first} to {rest[-1]}" if rest else first
            yield kind.name, kind.copies, option.describe(rules.limit), numbers
    if rules.exchange is not None:
        yield "exchange", "", "a new hand for one of dead cards", rules.exchange


def _choices_in_words(rules: Rules) -> list[str]:
    """A sentence for each card that leaves its player a choice."""
    sentences = []
    for kind in rules.kinds:
        if len(kind.options) > 1:
            plays = "; or it ".join(words_of(option, rules.limit).clause for option in kind.options)
            sentences.append(f"{kind.name}: a choice of {len(kind.options)} plays. It {plays}.")
    if rules.chooses:
        sentences.append(
            "A card that chooses has an action for each other player still in the hand, in order "
            "of play. The direction stays."
        )
    return sentences


def _deck_in_words(rules: Rules, players: int) -> str:
    stock = len(rules.deck) - players * rules.hand_size
    jokers = f", {rules.jokers} of them {'jokers' if rules.jokers > 1 else 'a joker'}"
    return (
        f"The deck has {len(rules.deck)} cards{jokers * bool(rules.jokers)}. With {players} "
        f"players the stock starts at {stock}, and there are {rules.num_actions} actions."
    )


def agents() -> None:
    """List the built-in bots."""
    levels = {bot_for_level(level, Rules()): level for level in LEVELS}
    levels["generalist"] = "expert, elsewhere"
    rows = ((name, levels.get(name, ""), bot.summary) for name, bot in BOTS.items())
    say_rows([("name", "level", "plays"), *rows], worded=range(3))
    out.print(
        "An agent can also be a run's folder, a .safetensors policy, an .onnx network, a "
        "Stable-Baselines3 .zip, module:attr or file.py:attr."
    )
