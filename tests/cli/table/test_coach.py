"""Every sentence of a reason is matched to a claim, which is checked against the real game."""

import random
import re
from collections import Counter

import pytest

from ninetynine_agents import load_agent
from ninetynine_agents.search.action_elimination import Effort
from ninetynine_agents.search.position import position_in
from ninetynine_agents.search.verdict import is_close, verdict_on
from ninetynine_cli.session.coach import how_much, reason_for
from ninetynine_env import Game
from ninetynine_env.games.choices import face

NAMES = "Ann", "Ben", "Cat"
RANKS = {"Ace": "A", "Jack": "J", "Queen": "Q", "King": "K"}
TABLES = {
    "standard": 2,
    "taiwan": 3,
    "spade-king,threes-skip": 3,
    "ono-99": 2,
    "lobo-77": 3,
    "thirty-three": 2,
}


class Facts:
    def __init__(self, game, verdict, rival):
        self.view, self.rules = game.view(game.to_play), game.rules
        self.verdict, self.best, self.other = verdict, verdict.odds[0], verdict.odds_of(rival)
        self.better, self.worse = (game.copy().play(own.action) for own in (self.best, self.other))
        self.escapes = [card for card in self.view.hand if self.fits(card, self.rules.limit)]

    def fits(self, card, total):
        options = (self.rules.actions[own][1] for own in self.rules.actions_of(card))
        return any(own.fits(self.rules.limit - total, self.rules.limit) for own in options)

    def names(self, words, move):
        """Whether they name the card of that move, which must be in the hand."""
        card = re.split(" as | to ", words)[0]
        held = (own for own in self.view.hand if RANKS.get(card, card) in (own.rank, face(own)))
        return any(move.action in self.rules.actions_of(own) for own in held)

    def keeps(self, words):
        return self.names(words, self.worse) and self.worse.card != self.better.card

    def has(self, count):
        return len(self.escapes) == (1 if count is None else int(count))

    def lost(self, move, seat, lives):
        due = self.rules.penalties_between(self.view.total, move.total)
        stated = 1 if lives == "a life" else int(lives.split()[0])
        return stated == sum(getattr(cost, seat) for *_, cost in due)

    def is_stuck(self, name, words):
        numbers = [int(own) for own in re.findall(r"\d+", words)] or [1, 1]
        is_named = NAMES[self.verdict.stuck_seats[self.best.action]] == name
        is_faced = self.better.hand_ended or self.better.seat != NAMES.index(name)
        return is_named and is_faced and abs(numbers[0] / numbers[1] - self.best.next_stuck) <= 0.05


OWN = r"(?:your only escape|one of your (\d) escapes)"
CLAIMS = {
    r"The (.+) does about as well": lambda f, c: f.names(c, f.worse) and is_close(f.other),
    r"The (.+) would make (-?\d+), which costs you (.+)": lambda f, c, t, n: (
        f.names(c, f.worse) and f.worse.total == int(t) and f.lost(f.worse, "mover", n)
    ),
    r"The (.+) makes (-?\d+), which costs the others (.+)": lambda f, c, t, n: (
        f.names(c, f.better) and f.better.total == int(t) and f.lost(f.better, "others", n)
    ),
    r"The (.+) leaves (\w+) facing (-?\d+), and stuck (.+)": lambda f, c, who, t, often: (
        f.names(c, f.better) and f.better.total == int(t) and f.is_stuck(who, often)
    ),
    r"You still have an escape after it": lambda f: len(f.escapes) > (f.better.card in f.escapes),
    r"Use the (.+) now": lambda f, c: f.names(c, f.better),
    r"The (.+) (?:would make|also makes) (-?\d+)(, and you hold no escape)?": lambda f, c, t, no: (
        f.names(c, f.worse) and f.worse.total == int(t) and not (no and f.escapes)
    ),
    r"Keep the (.+) and spend the (.+)": lambda f, k, c: f.keeps(k) and f.names(c, f.better),
    r"Both are escapes": lambda f: {f.better.card, f.worse.card} <= {*f.escapes},
    r"The (.+) can make (\d+) from any total, so it can wait": lambda f, c, t: (
        f.keeps(c) and all(f.rules.total_after(n, f.worse.action) == int(t) for n in range(int(t)))
    ),
    r"Keep the (.+)": lambda f, c: f.keeps(c),
    rf"It is {OWN}, and only an escape can be played at (\d+)": lambda f, n, t: (
        f.has(n) and f.worse.card in f.escapes and int(t) == f.rules.limit
    ),
    rf"The total is near (\d+) and it is {OWN}": lambda f, t, n: (
        f.has(n) and f.worse.card in f.escapes and 0 <= int(t) - f.view.total <= 20
    ),
    r"Play the (.+) while it fits": lambda f, c: f.names(c, f.better),
    r"Above (\d+) it will not, and the (.+) needs less room": lambda f, t, c: (
        f.keeps(c)
        and f.fits(f.better.card, int(t))
        and not any(f.fits(f.better.card, n) for n in range(int(t) + 1, f.rules.limit + 1))
        and any(f.fits(f.worse.card, n) for n in range(int(t) + 1, f.rules.limit + 1))
    ),
    r"Make it (-?\d+)": lambda f, t: f.better.total == int(t),
    r"Give the turn to (\w+), who has (\d) li\w+ left": lambda f, who, n: (
        NAMES[f.better.target] == who and f.view.lives[f.better.target] == int(n)
    ),
    r"This way you get through the hand more often": lambda f: f.best.survival > f.other.survival,
    r"This way risks the hand more, but wins more games": lambda f: (
        f.best.survival < f.other.survival and f.best.win > f.other.win
    ),
    r"This way wins more games": lambda f: f.best.win > f.other.win,
}


def positions(rules, players, count):
    luck, bot = random.Random(1), load_agent("novice", seed=1, rules=rules, num_players=players)
    for seed in range(count):
        game = Game(players, rules, seed)
        while game.to_play is not None:
            is_tense = game.total > 0.7 * game.rules.limit
            if len(game.legal_actions) > 1 and luck.random() < (0.15 if is_tense else 0.03):
                yield game
                break
            game.play(bot.act(game.view(game.to_play)))


def test_every_claim_in_a_reason_is_true():
    met, effort = Counter(), Effort(work=1e9, doubt=9, least=300, most=300)
    for rules, players in TABLES.items():
        for game in positions(rules, players, 50):
            verdict = verdict_on(position_in(game.view(game.to_play)), "medium", effort=effort)
            for rival in verdict.odds[1:]:
                facts = Facts(game, verdict, rival.action)
                words = reason_for(verdict, NAMES, rival.action).words
                assert ("about as well" in words) == is_close(rival)
                for sentence in words.removesuffix(".").split(". "):
                    claim = next(own for own in CLAIMS if re.fullmatch(own, sentence))
                    parts = re.fullmatch(claim, sentence).groups()
                    assert CLAIMS[claim](facts, *parts), (sentence, facts.view.describe())
                    met[claim] += 1
    assert len(met) >= len(CLAIMS) - 3, CLAIMS.keys() - met


@pytest.mark.parametrize(
    ("cost", "words"),
    [
        (0.004, "only a little"),
        (0.021, "a little: about 1 game in 50"),
        (0.26, "a lot: about 1 game in 4"),
    ],
)
def test_a_cost_is_said_roughly(cost, words):
    assert how_much(cost) == f"It mattered {words}."
