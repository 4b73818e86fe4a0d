"""The card game 99: its rules, its compiled engine, and its environments."""

from ninetynine_env.envs.aec import NinetyNineAEC
from ninetynine_env.envs.parallel import NinetyNineParallel
from ninetynine_env.envs.registration import register_environments
from ninetynine_env.envs.spaces import decode_observation
from ninetynine_env.envs.text import TextEnv
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.games.batch import Batch, Step
from ninetynine_env.games.game import Game, Replay
from ninetynine_env.games.view import View
from ninetynine_env.mix import Mix
from ninetynine_env.rules.cards import Card
from ninetynine_env.rules.generated import random_rules
from ninetynine_env.rules.rules import Option, Rules
from ninetynine_env.rules.splits import split_rules
from ninetynine_env.store.history import Hand, HandEnd, Move, Penalty, Play, Stuck
from ninetynine_env.store.snapshots import Snapshot

env = NinetyNineAEC
parallel_env = NinetyNineParallel
register_environments()

__all__ = [
    "Batch",
    "Card",
    "Game",
    "Hand",
    "HandEnd",
    "Mix",
    "Move",
    "NinetyNineError",
    "Option",
    "Penalty",
    "Play",
    "Replay",
    "Rules",
    "Snapshot",
    "Step",
    "Stuck",
    "TextEnv",
    "View",
    "decode_observation",
    "env",
    "parallel_env",
    "random_rules",
    "split_rules",
]
