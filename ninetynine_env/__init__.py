"""The card game 99: its rules, its compiled engine, and its environments."""

from ninetynine_env.aec import NinetyNineAEC
from ninetynine_env.batch import Batch, Step
from ninetynine_env.cards import Card
from ninetynine_env.chronicle import Hand, Move
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.game import Game
from ninetynine_env.observation import decode_observation
from ninetynine_env.parallel import NinetyNineParallel
from ninetynine_env.registration import register_environments
from ninetynine_env.replay import Replay
from ninetynine_env.rules import Option, Rules
from ninetynine_env.view import HandEnd, Play, View

env = NinetyNineAEC
parallel_env = NinetyNineParallel
register_environments()

__all__ = [
    "Batch",
    "Card",
    "Game",
    "Hand",
    "HandEnd",
    "Move",
    "NinetyNineError",
    "Option",
    "Play",
    "Replay",
    "Rules",
    "Step",
    "View",
    "decode_observation",
    "env",
    "parallel_env",
]
