"""Deals that leave the leader no legal play, which are made again."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ninetynine_env.rules.options import DEAD, Options
from ninetynine_env.rules.pack import Kind


def turned_total(kind: Kind, limit: int) -> int:
    """The total that such a card makes if it is turned up, or 0 if another must be."""
    option, *others = kind.options
    factor, adds = option.change(limit)
    return adds if not others and factor == 1 and adds > 0 and option.fits(limit, limit) else 0


class Deal(NamedTuple):
    """A deal that is under way. `stock` and `held`, by the leader, count each of `kinds`."""

    kinds: Sequence[Kind]
    limit: int
    start: int | None  # None until a card is turned up
    exchanges: bool
    stock: Sequence[int]
    held: Sequence[int]
    to_leader: int  # cards still to be dealt, as is the next
    to_others: int

    def chance_of_failing(self) -> float:
        turned = [
            0 if self.start is not None else turned_total(own, self.limit) for own in self.kinds
        ]
        count = sum(left for left, total in zip(self.stock, turned, strict=True) if total)
        rest, ways = sum(self.stock) - self.to_leader, 0.0
        # The hand is stuck at the total of the card turned up, or at the start if none is left.
        for shown, total in [
            (None, self.start or 0),
            *(own for own in enumerate(turned) if own[1]),
        ]:
            misfits = [not _fits(kind.options, total, self.limit) for kind in self.kinds]
            dead = [self.exchanges and kind.options == (DEAD,) for kind in self.kinds]
            for sign, kinds in [(1, misfits), (-1, dead)][: 1 + self.exchanges]:
                if any(held and not own for held, own in zip(self.held, kinds, strict=True)):
                    continue
                pools = [0, 0]  # without the card shown: those that cannot be turned up, and can
                for place, left in enumerate(self.stock):
                    pools[turned[place] > 0] += kinds[place] * max(left - (place == shown), 0)
                for in_hand in range(max(count - rest, 0), min(count, self.to_leader) + 1):
                    hands = math.comb(pools[1], in_hand) * math.comb(
                        pools[0], self.to_leader - in_hand
                    )
                    left = count - in_hand
                    all_dealt = math.comb(self.to_others, left) / math.comb(rest, left)
                    chance = (
                        all_dealt
                        if shown is None
                        else self.stock[shown] * (1 - all_dealt) / max(left, 1)
                    )
                    ways += sign * hands * chance
        return ways / math.comb(sum(self.stock), self.to_leader)


@functools.lru_cache(maxsize=2**14)
def _fits(options: Options, total: int, limit: int) -> bool:
    return any(option.fits(limit - total, limit) for option in options)
