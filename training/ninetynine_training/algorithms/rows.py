"""A buffer of experience. It is a module so that a checkpoint can keep it."""

import torch
from torch import Tensor, nn


class Rows(nn.Module):
    """Room for `size` rows of each named tensor, like those of the example given."""

    offered: Tensor

    def __init__(self, size: int, **examples: Tensor) -> None:
        super().__init__()
        self.size, self._names = size, list(examples)
        self.register_buffer("offered", torch.zeros((), dtype=torch.long))
        for name, own in examples.items():
            self.register_buffer(name, own.new_zeros(size, *own.shape[1:]))

    def __len__(self) -> int:
        return min(int(self.offered), self.size)

    def __getitem__(self, name: str) -> Tensor:
        return self.get_buffer(name)

    def keep_latest(self, **rows: Tensor) -> None:
        places = self._numbers(rows)[-self.size :] % self.size
        for name, own in rows.items():
            self[name].index_copy_(0, places, own[-self.size :])

    def keep_sample(self, generator: torch.Generator, **rows: Tensor) -> None:
        """Reservoir sampling: every row that was ever offered is as likely to be here."""
        numbers = self._numbers(rows)
        luck = torch.rand(
            len(numbers), generator=generator, device=numbers.device, dtype=torch.float64
        )
        places = torch.where(numbers < self.size, numbers, (luck * (numbers + 1)).long())
        kept = places < self.size
        for name, own in rows.items():
            self[name].index_copy_(0, places[kept], own[kept])

    def sample(self, count: int, generator: torch.Generator) -> dict[str, Tensor]:
        places = torch.randint(len(self), (count,), generator=generator, device=generator.device)
        return {name: self[name].index_select(0, places) for name in self._names}

    def _numbers(self, rows: dict[str, Tensor]) -> Tensor:
        first, example = int(self.offered), next(iter(rows.values()))
        self.offered += len(example)
        return torch.arange(first, first + len(example), device=example.device)
