"""`ninetynine advise`, and how it reads the cards, plays and lives that are typed."""

import dataclasses
import math
import re
import unicodedata
from typing import Annotated

import typer

from ninetynine_agents.search.from_text import ReportedTurn, position_from_pile, position_from_plays
from ninetynine_agents.search.odds import checked_samples
from ninetynine_agents.search.position import Position
from ninetynine_agents.search.verdict import SEED, TO_ADVISE, Verdict, is_close, verdict_on
from ninetynine_cli.commands import RulesOption, was_typed
from ninetynine_cli.output import out, say_rows
from ninetynine_cli.session.coach import reason_for
from ninetynine_cli.session.narration import ordinal
from ninetynine_env.core.limits import FIRST_OF_TWO
from ninetynine_env.errors import NinetyNineError, brief, whole_number
from ninetynine_env.games.choices import seats_after
from ninetynine_env.games.parse import OPTION_PATTERN
from ninetynine_env.rules.cards import NamedCards
from ninetynine_env.rules.penalties import lives_in_words
from ninetynine_env.rules.rules import MIN_PLAYERS, Rules
from ninetynine_env.seeds import checked_seed
from ninetynine_env.text import in_digits

# Strangers are also tried as each of these, to show how much rests on who they are.
_SUPPOSED = ("easy", "medium", "expert")
_QUICKLY = dataclasses.replace(TO_ADVISE, work=TO_ADVISE.work * 0.6)


def advise(
    context: typer.Context,
    hand: Annotated[str, typer.Option(help='Your cards, as in "K 7 A". Suits may be left out.')],
    total: Annotated[
        int | None, typer.Option(help="The running total. --plays can stand in for it.")
    ] = None,
    players: Annotated[int, typer.Option(help="How many are still in, you included.")] = 2,
    plays: Annotated[
        str | None,
        typer.Option(help='Every play since the deal, in order, as in "Q 6 A as 11 K".'),
    ] = None,
    played: Annotated[
        str, typer.Option(help="Or the cards on the pile, in any order: as many as you remember.")
    ] = "",
    turned: Annotated[
        str, typer.Option(help="With --plays, the cards that were turned up to start the total.")
    ] = "",
    owed: Annotated[
        int, typer.Option(help="With --total, the plays that you owe after a play two: 2 or 1.")
    ] = 0,
    lives: Annotated[
        str | None, typer.Option(help='Lives at the deal, clockwise from yours, as in "2 3 1".')
    ] = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(help="The level or agent that the others play like: once, or once for each."),
    ] = None,
    rules: RulesOption = "standard",
    samples: Annotated[
        int,
        typer.Option(help="Guesses at the hidden cards.", show_default="as many as a hint"),
    ] = 100_000,
    seed: Annotated[
        int | None, typer.Option(help="Seeds the guesses. Left out, they are those of a hint.")
    ] = None,
) -> None:
    """Rank your legal plays in a game at a real table."""
    loaded = Rules.load(rules)
    left = parse_lives(lives, loaded, players if was_typed(context, "players") else None)
    loaded, held = loaded.at(len(left)), parse_cards("--hand", hand, loaded)
    if plays is not None and played:
        raise NinetyNineError("--plays already lists the cards played, so leave --played out.")
    if turned if plays is None else owed:
        raise NinetyNineError("--turned goes with --plays, and --owed goes without it.")
    if plays is not None:
        shown = parse_cards("--turned", turned, loaded)
        position = position_from_plays(loaded, left, held, total, parse_plays(plays, loaded), shown)
    elif total is None:
        raise NinetyNineError("Give the running --total, or list the --plays since the deal.")
    else:
        pile = parse_cards("--played", played, loaded)
        most = FIRST_OF_TWO * any(option.play_two for _, option in loaded.actions)
        owed = whole_number("Under these rules, --owed", owed, 0, most)
        position = position_from_pile(loaded, left, held, total, pile, owed)
    if opponent and len(opponent) not in (1, len(left) - 1):
        raise NinetyNineError(
            f"--opponent is given {len(opponent)} times at a table of {len(left)}. Give it once "
            "for all the others, or once for each, clockwise."
        )
    effort, seed = TO_ADVISE, SEED if seed is None else checked_seed(seed)
    if was_typed(context, "samples"):
        samples = checked_samples(samples)
        effort = dataclasses.replace(effort, work=math.inf, least=samples, most=samples)
    if not position.legal_actions:
        stuck = f"you are stuck, and lose {lives_in_words(loaded.stuck_costs)}"
        out.print(f"None of your cards can be played at {position.total}: {stuck}.")
        return

    verdict = verdict_on(position, opponent or None, seed, effort)
    _print_odds(verdict)
    reason = reason_for(verdict, _names(position))
    out.print(f"Play {loaded.action_name(verdict.odds[0].action)}. {reason.words}")
    own = dict.fromkeys(action for card in position.hand for action in loaded.actions_of(card))
    if barred := [loaded.action_name(a) for a in sorted(own) if a not in position.legal_actions]:
        out.print(f"Not legal at {position.total}: {', '.join(barred)}.")
    out.print()
    for line in _doubts(verdict, bool(opponent), lives is not None, seed):
        out.print(line)


def _names(position: Position) -> list[str]:
    """By seat, counted in order of play from yours."""
    others = seats_after(position.seat, position.view.direction(), position.others_in_hand)
    names = {seat: f"the {ordinal(place)} player" for place, seat in enumerate(others, 1)}
    names |= dict.fromkeys(others[:1], "the next player")
    return [names.get(seat, "") for seat in range(len(position.lives))]


def _print_odds(verdict: Verdict) -> None:
    rules, total = verdict.position.rules, verdict.position.total
    rows: list[tuple[object, ...]] = [
        ("play", "total", "survives\nthe hand", "wins\nthe game", "verdict")
    ]
    for play in verdict.odds:
        words = "too close to call" if is_close(play) else f"{100 * play.win_gap:.1f} points worse"
        if play is verdict.odds[0]:
            words = "best" if len(verdict.odds) > 1 else "your only play"
        name, made = rules.action_name(play.action), rules.total_after(total, play.action)
        rows.append((name, made, f"{play.survival:.0%}", f"{play.win:.0%}", words))
    say_rows(rows, worded=[0, 4])


def _doubts(verdict: Verdict, knows_opponents: bool, knows_lives: bool, seed: int) -> list[str]:
    position, best, lines = verdict.position, verdict.odds[0], []
    if position.turns is None:
        lines.append(
            "It had to assume that the others hold what such players usually hold at this total, "
            "and that any card you did not list is unplayed. With --plays it reads their hands."
        )
    if not knows_lives:
        lines.append("It assumes that nobody has lost a life. Give --lives if anyone has.")
    if knows_opponents:
        lines.append("The figures hold only as far as the others really play like --opponent.")
    else:
        name = position.rules.action_name(best.action)
        odds = {
            level: verdict_on(position, level, seed, _QUICKLY).odds_of(best.action)
            for level in _SUPPOSED
        }
        survives = ", ".join(f"{own.survival:.0%} against {level}" for level, own in odds.items())
        wins = ", ".join(f"{own.win:.0%} against {level}" for level, own in odds.items())
        lines.append(f"Much depends on the others' style: {name} survives {survives}.")
        lines.append(f"It wins the game {wins}.")
    return [*lines, f"From {verdict.samples:,} guesses at the hidden cards."]


_MAX_TEXT = 5_000
_MAX_PLAYS = 300
_SUIT_APART = r"(?:of\s+\w+|(?:spade|heart|diamond|club)s?\b|[shdc]\b|[♠♥♦♣♤♡♢♧]\ufe0f?)"
# A card is a word, and perhaps a suit written apart from it, as in "King of clubs".
_CARD = rf"[^\s,;=()]+(?:\s+{_SUIT_APART})?"
_PLAY = (
    r"stuck\s*\((?P<shown>[^)]*)\)"
    r"|(?P<card>CARD)"
    rf"(?P<option>(?:\s+as\s+|\s*=\s*){OPTION_PATTERN}|\s*\([-+]?\d+\))?"
    r"(?:\s+to\s+(?:the\s+)?(?P<target>[1-7])(?:st|nd|rd|th)?\b(?:\s+player)?)?"
    r"|[^\s,;]"
)
_TIDY = {**dict.fromkeys(map(ord, "\ufeff\u200b[]'\""), " "), ord("−"): "-"}
_BETWEEN_CARDS = r"[,;&/]|->|→|\b(?:and|then)\b"
# In "a King, a 7" each "a" is no Ace, though it is in "A 7, K" and "a k 7".
_ARTICLE = (
    r"^\s*(?:(?i:the|an)|a(?=\s+\d)|[aA](?=\s+(?!as |of |to )\w{3}))"
    rf"\s+(?=(?i:{_CARD})\s*$)"
)


def _card_pattern(rules: Rules) -> str:
    """A name of one's own may have spaces in it."""
    names = sorted((name for name, _, _ in rules.own_deck), key=len, reverse=True)
    spellings = (
        r"\s*".join(map(re.escape, own(name).split())) for name in names for own in (str, in_digits)
    )
    return rf"(?:{'|'.join(spellings)})(?![^\s,;=()])|[^\s,;=()]+" if names else _CARD


def parse_cards(flag: str, text: str, rules: Rules) -> list[NamedCards]:
    found = re.findall(rf"{_card_pattern(rules)}|[^\s,;]", _tidy(flag, text), re.IGNORECASE)
    try:
        return [rules.card_set.named(card) for card in found]
    except NinetyNineError as error:
        raise NinetyNineError(f"{flag}: {error} Put spaces between cards.") from None


def parse_plays(text: str, rules: Rules) -> list[ReportedTurn]:
    said: list[ReportedTurn] = []
    text = _tidy("--plays", text)
    for number, found in enumerate(
        re.finditer(_PLAY.replace("CARD", _card_pattern(rules)), text, re.IGNORECASE), 1
    ):
        if number > _MAX_PLAYS:
            raise NinetyNineError(f"--plays takes at most {_MAX_PLAYS} plays.")
        if found["shown"] is not None:
            said.append(
                ReportedTurn(
                    found[0],
                    tuple(parse_cards(f"Play {number}", found["shown"], rules)),
                    is_stuck=True,
                )
            )
            continue
        if rules.exchange is not None and found[0].lower() == rules.action_name(rules.exchange):
            said.append(ReportedTurn(found[0], ()))
            continue
        try:
            card = rules.card_set.named(found["card"] or found[0])
        except NinetyNineError as error:
            raise NinetyNineError(
                f'Play {number}: {error} A choice follows its card, as in "A as 11", "10 as -10" '
                'or "5 to 2nd", and a player who left the hand is "stuck(5 7 Q)".'
            ) from None
        option, target = (found["option"] or "").lower(), int(found["target"] or 0)
        said.append(ReportedTurn(found[0], (card,), option, target))
    return said


def parse_lives(text: str | None, rules: Rules, players: int | None) -> list[int]:
    """One for each player. Without `players`, the list says how many there are."""
    if text is None:
        return [rules.lives] * rules.check_players(MIN_PLAYERS if players is None else players)
    words = re.findall(r"[^\s,;]+", _tidy("--lives", text))
    if not all(re.fullmatch("[0-9]{1,3}", word) for word in words) or len(words) < MIN_PLAYERS:
        raise NinetyNineError(
            f'--lives takes a number for each player, as in "2 3", not {brief(text)}.'
        )
    if players not in (None, len(words)):
        raise NinetyNineError(f"--lives lists {len(words)} players, and --players says {players}.")
    rules.check_players(len(words))
    return [whole_number("Each of --lives", int(word), 1, rules.lives) for word in words]


def _tidy(flag: str, text: str) -> str:
    if len(text) > _MAX_TEXT:
        raise NinetyNineError(f"{flag} is longer than any deck: over {_MAX_TEXT:,} characters.")
    text = unicodedata.normalize("NFKC", text).translate(_TIDY)
    items = re.split(_BETWEEN_CARDS, text, flags=re.IGNORECASE)
    return ",".join(re.sub(_ARTICLE, "", item) for item in items) if items[1:] else text
