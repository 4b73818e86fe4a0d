"""What can be seen of a state, as OpenSpiel's observers give it: text, and a tensor in fields."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ninetynine_env.core.arrays import Floats
from ninetynine_env.core.layouts import VERSIONS
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE
from ninetynine_env.errors import NinetyNineError, whole_number
from ninetynine_env.openspiel.nodes import Node, most_hands

MAX_TENSOR = 2**16
Shapes = dict[str, tuple[int, ...]]


class Observer(ABC):
    """`dict` holds the named parts of `tensor`, which is None if it would be too large."""

    def __init__(self, root: Node) -> None:
        self._players, shapes = len(root.recall), self.shapes(root)
        self.size = sum(map(math.prod, shapes.values()))
        self.tensor: Floats | None = None
        self.dict: dict[str, Floats] = {}
        if 0 < self.size <= MAX_TENSOR:
            self.tensor = rest = np.zeros(self.size, np.float32)
            for name, shape in shapes.items():
                part, rest = np.split(rest, [math.prod(shape)])
                self.dict[name] = part.reshape(shape)

    def set_from(self, state: Any, player: int) -> None:
        seat = self._seat(player)
        if self.size > MAX_TENSOR:
            raise NinetyNineError(
                f"An information state tensor has a row for each of max_moves, which makes "
                f"{self.size:,} numbers under these rules, and the most is {MAX_TENSOR:,}. Lower "
                "max_moves in a rules file, or use observation_tensor or information_state_string."
            )
        if self.tensor is not None:
            self.tensor.fill(0)
            self.write(state.node, seat, self.tensor)

    def string_from(self, state: Any, player: int) -> str:
        return self.text(state.node, self._seat(player))

    def shapes(self, root: Node) -> Shapes:
        """An observer with none gives only text."""
        return {}

    def write(self, node: Node, seat: int, tensor: Floats) -> None:
        raise NotImplementedError

    @abstractmethod
    def text(self, node: Node, seat: int) -> str: ...

    def _seat(self, player: int) -> int:
        return whole_number("player", player, 0, self._players - 1)


class Observation(Observer):
    """The environments' observation."""

    def shapes(self, root: Node) -> Shapes:
        setups = root.scripted.setups
        shapes = {field.name: field.shape or (1,) for field in VERSIONS[setups.version].OBSERVED}
        return shapes | ({"choices": (setups.num_actions, CHOICE_SIZE)} if setups.version else {})

    def write(self, node: Node, seat: int, tensor: Floats) -> None:
        [row], _ = node.scripted.observe(node.scripted.all, seat)
        tensor[: len(row)] = row

    def text(self, node: Node, seat: int) -> str:
        return f"seat {seat} holds [{node.held(seat)}], {_table(node)}"


class InformationState(Observation):
    """The observation, and then all that the seat has seen since the game began."""

    def shapes(self, root: Node) -> Shapes:
        rules, players, kinds = root.scripted.rules, len(root.recall), len(root.columns)
        moves, losses = rules.max_moves, players * rules.lives - 1
        hands = most_hands(rules, players)
        return super().shapes(root) | {
            "seat": (players,),
            "leader": (players,),
            "dealt": (hands, kinds),
            "movers": (moves, players),
            "actions": (moves, rules.num_actions),
            "drawn": (moves, kinds),
            "stuck": (moves, players),
            "shown": (losses, kinds),
            **({"turned_up": (hands, kinds)} if rules.fixed_start is None else {}),
            **({} if rules.exchange is None else {"exchanged": (moves, kinds)}),
        }

    def write(self, node: Node, seat: int, tensor: Floats) -> None:
        super().write(node, seat, tensor)
        self.dict["seat"][seat] = 1
        for audience, field, place in node.marks:
            if audience is None or audience == seat:
                self.dict[field][place] += 1

    def text(self, node: Node, seat: int) -> str:
        return f"seat {seat}: {node.recall[seat]}"


class PublicObservation(Observer):
    """What a spectator sees, who is shown no hand."""

    def shapes(self, root: Node) -> Shapes:
        players = (len(root.recall),)
        return {
            "total": (1,),
            "direction": (1,),
            "stock": (1,),
            "lives": players,
            "in_hand": players,
            "to_play": players,
            "pile": (len(root.columns),),
            "latest_action": (root.scripted.rules.num_actions,),
        }

    def write(self, node: Node, seat: int, tensor: Floats) -> None:
        view, fields = node.game.view(0), self.dict
        fields["total"][:], fields["direction"][:] = view.total, view.direction
        fields["stock"][:], fields["lives"][:] = view.stock_size, view.lives
        fields["in_hand"][list(view.in_hand)] = 1
        if (turn := node.game.to_play) is not None:
            fields["to_play"][turn] = 1
        for kind in node.kinds.of_all(view.pile):
            fields["pile"][node.columns[kind]] += 1
        fields["latest_action"][list(node.plays[-1:])] = 1

    def text(self, node: Node, seat: int) -> str:
        return _table(node)


class PublicHistory(Observer):
    """All that a spectator has seen, as text only."""

    def text(self, node: Node, seat: int) -> str:
        return node.public


class PrivateObservation(Observer):
    """A seat's own cards."""

    def shapes(self, root: Node) -> Shapes:
        return {"seat": (len(root.recall),), "hand": (len(root.columns),)}

    def write(self, node: Node, seat: int, tensor: Floats) -> None:
        self.dict["seat"][seat] = 1
        for kind in node.kinds.of_all(node.scripted.hands[seat]):
            self.dict["hand"][node.columns[kind]] += 1

    def text(self, node: Node, seat: int) -> str:
        return f"seat {seat} holds [{node.held(seat)}]"


def _table(node: Node) -> str:
    game, scripted = node.game, node.scripted
    direction = "clockwise" if game.direction > 0 else "anticlockwise"
    playing = scripted.in_hand
    resting = [seat for seat, lives in enumerate(game.lives) if lives and seat not in playing]
    turn = "chance" if node.is_chance else "nobody" if game.to_play is None else game.to_play
    parts = [
        f"total {game.total}, {direction}, lives {list(game.lives)}, stock {len(scripted.stock)}",
        f"sitting out {resting}" if resting else "",
        node.latest,
        f"{turn} to play",
    ]
    return "; ".join(filter(None, parts))
