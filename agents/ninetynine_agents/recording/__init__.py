"""Datasets of play: `dataset` plans and writes one, `rows` plays its games, and `episodes` adds
a copy for Minari."""

from ninetynine_agents.recording.dataset import Recording, record

__all__ = ["Recording", "record"]
