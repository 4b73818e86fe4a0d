"""A saved game, line by line."""

from rich.progress import track

from ninetynine_cli.output import err
from ninetynine_cli.plain.report import say, say_line, say_seats
from ninetynine_cli.session.moment import Moment
from ninetynine_cli.session.narration import choice_words
from ninetynine_cli.session.review import CostlyPlay, Review, worst_first
from ninetynine_env.games.choices import face


def say_game(review: Review) -> None:
    """Every deal and play, with the hand that each card came from."""
    say_seats(review.steps[0].moment)
    plays = enumerate((step for step in review.steps if step.move), 1)
    for line in review.log:
        if line.kind == "play":
            number, step = next(plays)
            held = _cards(step.moment, step.moment.to_play or 0)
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
        moment = review.steps[play.step].moment
        place = f"Hand {moment.hand_number}, at {moment.total} with {_cards(moment, review.seat)}"
        say(f"  {place} (play {review.play_number(play.step)}): {_cost_words(play, moment)}")


def _cost_words(play: CostlyPlay, moment: Moment) -> str:
    best, played, share = play.chances[0], play.played, f".{play.digits}%"
    return (
        f"{choice_words(moment, best.choice)} wins the game {best.win:{share}} of the time, "
        f"and {choice_words(moment, played.choice)} {played.win:{share}}: {play.reason}."
    )


def _cards(moment: Moment, seat: int) -> str:
    return " ".join(map(face, moment.hands[seat]))
