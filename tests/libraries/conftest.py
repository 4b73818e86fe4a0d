import pytest


@pytest.fixture
def weights_changed(monkeypatch):
    """Call the result after training, to check that every layer moved.

    The masked examples leave `on_illegal` at "raise", so an illegal move would end training.
    """
    import torch

    first = {}
    make = torch.optim.Adam.__init__

    def note_weights(optimizer, *arguments, **options):
        make(optimizer, *arguments, **options)
        for group in optimizer.param_groups:
            first.update({weight: weight.detach().clone() for weight in group["params"]})

    monkeypatch.setattr(torch.optim.Adam, "__init__", note_weights)

    def check():
        assert first, "nothing was optimised"
        for weight, before in first.items():
            assert weight.isfinite().all()
            assert not torch.equal(weight, before)

    return check
