import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

from ninetynine_agents import load_agent, match
from ninetynine_env import Batch, NinetyNineError, Rules
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE, TABLE_SIZE
from ninetynine_training import export_onnx, make_sb3_env


class Remembering(nn.Module):
    """It takes masks, and its state has two parts, of which one does not begin as zeros."""

    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.LSTMCell(128, 8), nn.Linear(8, 14)
        self.first = nn.Parameter(torch.randn(8))

    def initial_state(self, count):
        return self.first.expand(count, 8), torch.zeros(count, 8)

    def forward(self, observations, state, masks):
        state = self.cell(observations, state)
        return self.head(state[0]).masked_fill(~masks, -torch.inf), state


class Generalist(nn.Linear):
    def __init__(self):
        super().__init__(CHOICE_SIZE, 1)

    def forward(self, observations):
        choices = observations[:, TABLE_SIZE:].unflatten(1, (-1, CHOICE_SIZE))
        return super().forward(choices)[..., 0]


class Counting(nn.Linear):
    calls = 0

    def forward(self, observations):
        self.calls += 1
        return super().forward(observations) * self.calls


class Forgetful(nn.Linear):
    def forward(self, observations, hidden): ...


class LayersFirst(Remembering):
    def initial_state(self, count):
        return torch.zeros(1, count, 8)


class Peaks(nn.Linear):
    """Its state starts at -1e9, beside which float32 cannot hold a small number."""

    def initial_state(self, count):
        return torch.full((count, 14), -1e9)

    def forward(self, observations, temperature=1.0, hidden=None, *, masks=None):
        scores = super().forward(observations) / temperature
        if masks is not None:
            scores = scores * (masks.sum(1, keepdim=True) - 2.5)
        state = torch.maximum(hidden * 0.9, scores)
        return state, state


class Tiring(nn.Linear):
    """Its count outgrows float32 only late in a game."""

    def initial_state(self, count):
        return torch.full((count, 1), 2**24 - 14)

    def forward(self, observations, state):
        return super().forward(observations) * (state % 2 * 2 - 1), state + 1


class Offset(nn.Linear):
    def forward(self, observations):
        return super().forward(observations) + 1e9


class Attending(nn.Linear):
    def forward(self, observations, padding_mask=None): ...


class Actor(nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, obs):
        policy = self.policy
        return policy.action_net(
            policy.mlp_extractor.forward_actor(policy.pi_features_extractor(obs))
        )


def test_an_exported_module_plays_as_it_does_and_is_left_as_it_was(tmp_path):
    torch.manual_seed(1)
    module = nn.Sequential(nn.Linear(128, 16), nn.GELU(), nn.Dropout(), nn.Linear(16, 15))
    path = tmp_path / "gelu.onnx"
    export_onnx(module, path, rules="plus-minus-ten", training={"opponents": ["random"]})
    assert module.training
    assert b".py" not in path.read_bytes()
    agent = load_agent(path, rules="plus-minus-ten")
    assert agent.policy.rules == Rules.load("plus-minus-ten")
    assert agent.policy.training == {"opponents": ["random"]}
    observations, masks = Batch(100, 2, "plus-minus-ten", seed=1).observe()
    scores = module.eval()(torch.from_numpy(observations)).detach().numpy()
    assert (agent.act_batch(observations, masks) == np.where(masks, scores, -9).argmax(1)).all()


@torch.no_grad()
def test_an_exported_memory_begins_and_goes_on_as_the_modules_does(tmp_path):
    torch.manual_seed(1)
    module, batch = Remembering(), Batch(100, seed=1)
    export_onnx(module, tmp_path / "lstm.onnx")
    agent = load_agent(tmp_path / "lstm.onnx")
    own, files = module.initial_state(100), agent.initial_state(100)
    for _ in range(5):
        observations, masks = batch.observe()
        scores, own = module(torch.from_numpy(observations), own, torch.from_numpy(masks).bool())
        actions, files = agent.act_batch(observations, masks, files)
        assert actions.tolist() == scores.argmax(1).tolist()
        batch.step(actions)


@torch.no_grad()
def test_a_module_for_any_rules_plays_rules_and_tables_that_the_export_never_met(tmp_path):
    torch.manual_seed(1)
    module, path = Generalist(), tmp_path / "any.onnx"
    export_onnx(module, path, rules=None)
    observations, masks = Batch(100, 6, "taiwan", seed=1).observe()
    expected = np.where(masks, module(torch.from_numpy(observations)), -np.inf).argmax(1)
    agent = load_agent(path, rules="taiwan")
    assert agent.act_batch(observations, masks).tolist() == expected.tolist()
    assert agent.policy.cautions == ()
    assert match([path, *["random"] * 5], 6, rules="taiwan").entrants[0].illegal_moves == 0


@torch.no_grad()
def test_masks_and_a_state_far_from_zero_reach_the_file_by_name(tmp_path):
    torch.manual_seed(1)
    module, batch = Peaks(128, 14), Batch(100, seed=1)
    export_onnx(module, tmp_path / "peaks.onnx")
    agent = load_agent(tmp_path / "peaks.onnx")
    own, files = module.initial_state(100), agent.initial_state(100)
    for _ in range(30):
        observations, masks = batch.observe()
        legal = torch.from_numpy(masks).bool()
        scores, own = module(torch.from_numpy(observations), hidden=own, masks=legal)
        actions, files = agent.act_batch(observations, masks, files)
        assert actions.tolist() == scores.masked_fill(~legal, -torch.inf).argmax(1).tolist()
        batch.step(actions)


def assert_plays_as(module, path):
    observations, masks = Batch(100, seed=1).observe()
    scores = module(torch.from_numpy(observations)).detach().numpy()
    expected = np.where(masks, scores, -np.inf).argmax(1)
    assert load_agent(path).act_batch(observations, masks).tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:.*weight_norm. is deprecated")
def test_both_kinds_of_weight_norm_are_exported_with_their_latest_weights(tmp_path):
    torch.manual_seed(1)
    old, new = nn.utils.weight_norm, nn.utils.parametrizations.weight_norm
    module = nn.Sequential(old(nn.Linear(128, 8)), new(nn.Linear(8, 14)))
    nn.init.normal_(module[0].weight_v)
    export_onnx(module, tmp_path / "normed.onnx")
    assert_plays_as(module, tmp_path / "normed.onnx")


def test_the_advice_for_a_policy_straight_after_learning_works(tmp_path):
    settings = {"n_steps": 4, "batch_size": 8, "n_epochs": 1, "seed": 1}
    policy = MaskablePPO("MlpPolicy", make_sb3_env(2, "random"), **settings).learn(8).policy
    with pytest.raises(NinetyNineError, match=r"policy\.action_net"):
        export_onnx(policy, tmp_path / "a.onnx")
    export_onnx(Actor(policy), tmp_path / "a.onnx")
    assert_plays_as(Actor(policy), tmp_path / "a.onnx")


@pytest.mark.filterwarnings("ignore:.*torch.jit.script. is deprecated")
@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: "champion", "a.onnx", "takes a torch module, not str"),
        (lambda: nn.Linear(128, 14), "a.pt", "in .onnx"),
        (lambda: nn.Linear(100, 14), "a.onnx", r"cannot read observations of shape \(3, 128\)"),
        (lambda: nn.Linear(128, 3), "a.onnx", "a score for each of 14 actions"),
        (lambda: Forgetful(128, 14), "a.onnx", "takes hidden.*add initial_state"),
        (LayersFirst, "a.onnx", "transpose"),
        (lambda: Counting(128, 14), "a.onnx", "differ by"),
        (lambda: Tiring(128, 14), "a.onnx", "differ by"),
        (lambda: Offset(128, 14).double(), "a.onnx", "moves differ in"),
        (lambda: Attending(128, 14), "a.onnx", "takes padding_mask"),
        (lambda: nn.Sequential(torch.jit.script(nn.Linear(128, 14))), "a.onnx", "TorchScript"),
    ],
)
def test_a_module_that_its_file_would_not_match_is_refused(tmp_path, make, name, cause):
    with pytest.raises(NinetyNineError, match=cause):
        export_onnx(make(), tmp_path / name)
    assert list(tmp_path.iterdir()) == []
