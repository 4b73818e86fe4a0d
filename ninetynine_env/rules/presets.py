"""The named house rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ninetynine_env.errors import NinetyNineError, name_key, one_of
from ninetynine_env.rules.cards import RANKS, Card
from ninetynine_env.rules.effects import refuse_what_we_lack
from ninetynine_env.rules.options import DEAD, Option, Options
from ninetynine_env.rules.pack import STANDARD_OPTIONS, OwnDeck


@dataclass(frozen=True)
class Preset:
    """What a preset pins down. Two presets contradict if they pin one thing differently."""

    summary: str
    settings: dict[str, Any] = field(default_factory=dict)  # fields of Rules
    effects: dict[str, dict[str, Any]] = field(default_factory=dict)  # by rank: fields of Option
    choices: dict[str, Options] = field(default_factory=dict)  # by rank: all its options
    cards: dict[Card, Options] = field(default_factory=dict)  # exceptions to their ranks
    # By a card that alone keeps its rank's effect: what the rest of the rank does.
    others: dict[Card, Options] = field(default_factory=dict)


def _copies(by_rank: dict[str, int]) -> tuple[int, ...]:
    return tuple(by_rank.get(rank, 0) for rank in RANKS)


def _plus_or_minus(number: int) -> Options:
    return Option(add=-number), Option(add=number)


def own_deck(numbers: dict[int, int], *named: tuple[str, int, Option]) -> OwnDeck:
    """Copies of cards that add their number, and then other cards with one option each."""
    plain = ((str(number), copies, Option(add=number)) for number, copies in numbers.items())
    return tuple((name, copies, (option,)) for name, copies, option in (*plain, *named))


_TWO_TO_NINE = dict.fromkeys(range(2, 10), 3)
_REVERSE_OR_PASS_ON = Option(reverse=True, passes_debt=True)
_HIGH_AND_EVEN = "even and above 49"

PRESETS = {
    "standard": Preset("the standard game"),
    "threes-hold": Preset("a 3 adds 0", effects={"3": {"add": 0}}),
    "jacks-zero": Preset("a Jack adds 0", effects={"J": {"add": 0}}),
    "strict-king": Preset(
        "a King cannot be played when the total is 99",
        effects={"K": {"to_limit": True, "barred_at_limit": True}},
    ),
    "floor-zero": Preset("the total never goes below 0", settings={"floor": 0}),
    "plus-minus-ten": Preset("a 10 is -10 or +10", choices={"10": _plus_or_minus(10)}),
    "nines-high": Preset(
        "a 9 sets the total to 99 and a King adds 0",
        effects={"9": {"to_limit": True}, "K": {"to_limit": False}},
    ),
    "threes-skip": Preset("a 3 also skips the next player", effects={"3": {"skip": True}}),
    "mini": Preset(
        "a one-life game small enough to solve exactly",
        settings={
            "limit": 21,
            "hand_size": 2,
            "lives": 1,
            "max_moves": 30,
            "copies": _copies({"A": 3, "9": 1, "Q": 4, "K": 1}),
        },
    ),
    "bluff": Preset(
        "a small game in which any fixed way to play can be beaten",
        settings={
            **{"limit": 15, "hand_size": 2, "lives": 1, "max_moves": 6},
            "copies": _copies({"A": 2, "2": 1, "4": 4, "K": 2}),
        },
        effects={"4": {"add": 4, "reverse": False}},
        choices={"A": (Option(add=1), Option(add=4)), "2": (Option(add=2), Option(add=4))},
    ),
    "two-decks": Preset("two of every card", settings={"copies": (8,) * len(RANKS)}),
    "jokers": Preset("two jokers, which add 0", settings={"jokers": 2}),
    "play-on": Preset(
        "a stuck player sits out, and the hand goes on", settings={"when_stuck": "play_on"}
    ),
    "rotating-lead": Preset("the lead moves clockwise each hand", settings={"lead": "rotate"}),
    "spade-king": Preset(
        "only the King of spades makes 99; other Kings add 10",
        effects={"K": {"to_limit": True}},
        others={Card("K", "S"): (Option(add=10),)},
    ),
    "ninety-eight": Preset(
        "the one-life game to 98, with four cards each",
        settings={"limit": 98, "hand_size": 4, "lives": 1},
        effects={
            "4": {"add": 4, "reverse": False},
            "9": {"add": 9, "to_limit": False},
            "J": {"add": 0},
            "Q": {"add": 0},
        },
        choices={"A": (Option(add=1),)},
    ),
    "taiwan": Preset(
        "Taiwan's game: five cards, and a 5 chooses who plays",
        settings={"hand_size": 5, "lives": 1, "when_stuck": "play_on", "floor": 0},
        effects={
            "5": {"add": 0, "choose": True},
            "9": {"add": 9, "to_limit": False},
            "J": {"add": 0},
        },
        choices={"A": (Option(add=1),), "10": _plus_or_minus(10), "Q": _plus_or_minus(20)},
        cards={Card("A", "S"): (Option(set_to=0),)},
    ),
    "ono-99": Preset(
        "O'NO 99 of 1980: a deck with dead cards and play two",
        settings={
            **{"limit": 98, "hand_size": 4, "lives": 4},
            "own_deck": own_deck(
                _TWO_TO_NINE | {10: 10},
                ("hold", 4, Option(passes_debt=True)),
                ("reverse", 6, _REVERSE_OR_PASS_ON),
                ("-10", 4, Option(add=-10)),
                ("play two", 2, Option(play_two=True)),
                ("ono", 4, DEAD),
            ),
        },
    ),
    "ono-99-2022": Preset(
        "O'NO 99 of 2022: one life, and four dead cards are exchanged",
        settings={
            **{"limit": 98, "floor": 0, "hand_size": 4, "lives": 1},
            **{"when_stuck": "play_on", "dead_hand": "exchange"},
            "own_deck": own_deck(
                {0: 8} | dict.fromkeys(range(1, 10), 6) | {10: 10},
                ("reverse", 10, _REVERSE_OR_PASS_ON),
                ("-10", 10, Option(add=-10)),
                ("play two", 10, Option(play_two=True, passes_debt=True)),
                ("ono", 10, DEAD),
            ),
        },
    ),
    "lobo-77": Preset(
        "Lobo 77: a limit of 76, and 11, 22 and so on cost a life",
        settings={
            **{"limit": 76, "hand_size": 5, "lives": 4},
            "landing": {"11, 22, 33, 44, 55, 66": "lose 1"},
            "own_deck": own_deck(
                _TWO_TO_NINE
                | {10: 8}
                | dict.fromkeys([*range(11, 67, 11), 76], 1)
                | {0: 4, -10: 4},
                ("reverse", 4, Option(reverse=True)),
                ("play two", 4, Option(play_two=True)),
            ),
        },
    ),
    "thirty-three": Preset(
        "nine lives, and landing on 33, 66 or 99 costs the others",
        settings={
            **{"lives": 9, "stuck_costs": 2},
            "landing": {"33, 66": "others lose 1", 99: "others lose 2, end hand"},
            "passing": {"33, 66": "lose 1"},
        },
        effects={
            "4": {"add": 4},
            "9": {"to_limit": False},
            "J": {"add": 10, "skip": True},
            "K": {"to_limit": False, "add": 10},
        },
        choices={
            "2": (
                Option(halve=True, when=_HIGH_AND_EVEN),
                Option(multiply=2, unless=_HIGH_AND_EVEN),
            ),
            "10": _plus_or_minus(10),
        },
    ),
    "turn-up": Preset("a card is turned up to start the total", settings={"start": "turn_up"}),
}


def preset_fields(typed: Iterable[str]) -> dict[str, Any]:
    """The arguments of `Rules` that presets set, in whatever order they are named."""
    given = set(map(_preset_named, typed))
    if not given:
        raise NinetyNineError(f"No rules were named. Choose from: {', '.join(PRESETS)}.")
    names = [name for name in PRESETS if name in given and name != "standard"]
    _refuse_contradictions(names)
    presets = [PRESETS[name] for name in names]
    settings: dict[str, Any] = {"limit": 99, "jokers": 0, "copies": (4,) * len(RANKS)}
    options = dict(zip(RANKS, STANDARD_OPTIONS, strict=True))
    cards: dict[Card, Options] = {}
    for preset in presets:
        settings |= preset.settings
        options |= preset.choices
        cards |= preset.cards
    for preset in presets:
        for rank, effect in preset.effects.items():
            options[rank] = tuple(replace(option, **effect) for option in options[rank])
    for preset in presets:
        for card, others in preset.others.items():
            cards[card], options[card.rank] = options[card.rank], others
    return settings | {"options": tuple(options.values()), "cards": cards, "name": ",".join(names)}


def _preset_named(typed: str) -> str:
    if name_key(typed) not in PRESETS:
        refuse_what_we_lack(typed)
    return one_of("rules preset", typed, PRESETS)


def _refuse_contradictions(names: list[str]) -> None:
    pinned: dict[tuple[str, str], tuple[str, Any]] = {}
    for name in names:
        preset = PRESETS[name]
        pins = {(key, ""): value for key, value in preset.settings.items()}
        pins |= {(f"card {rank}", ""): value for rank, value in preset.choices.items()}
        for rank, effect in preset.effects.items():
            pins |= {(f"card {rank}", key): value for key, value in effect.items()}
        if "own_deck" in preset.settings:
            pins["the deck", ""] = name
        elif preset.effects or preset.choices or preset.settings.keys() & {"copies", "jokers"}:
            pins["the deck", ""] = "French"
        for subject, value in sorted(pins.items(), key=lambda pin: pin[0][0] != "the deck"):
            other, other_value = pinned.setdefault(subject, (name, value))
            if other_value != value:
                raise NinetyNineError(
                    f"The presets {other} ({PRESETS[other].summary}) and {name} ({preset.summary}) "
                    f"contradict each other about {subject[0]}. Keep one."
                )
