"""`.onnx` files as agents. They are built by hand here, so these tests need no torch."""

import json
import pickle
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from ninetynine_agents import Policy, arena, load_agent, match
from ninetynine_env import Batch, Game, NinetyNineError, Rules

SAMPLE = Path(__file__).parents[2] / "samples" / "recurrent-v1.onnx"
WEIGHT = np.random.default_rng(1).normal(size=(128, 14)).astype(np.float32)


def port(name, *shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def network(nodes=None, inputs=None, outputs=None, weight=WEIGHT, description=None):
    graph = helper.make_graph(
        nodes or [helper.make_node("MatMul", ["observations", "weight"], ["scores"])],
        "network",
        inputs or [port("observations", "rows", len(weight))],
        outputs or [port("scores", "rows", weight.shape[1])],
        [numpy_helper.from_array(weight, "weight")],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    if description is not None:
        helper.set_model_props(model, {"ninetynine": json.dumps(description)})
    return model


def recurrent(**changes):
    """Its scores are the sum of the plain network's over the game so far."""
    nodes = [
        helper.make_node("MatMul", ["observations", "weight"], ["latest"]),
        helper.make_node("Add", ["latest", "state"], ["scores"]),
        helper.make_node("Identity", ["scores"], ["next_state"]),
    ]
    inputs = [port("observations", "rows", 128), port("state", "rows", 14)]
    outputs = [port("scores", "rows", 14), port("next_state", "rows", 14)]
    return network(**{"nodes": nodes, "inputs": inputs, "outputs": outputs} | changes)


class Summing:
    """The one-game twin of `recurrent`."""

    def reset(self, seed=None):
        self.total = np.zeros(14, np.float32)

    def act(self, view):
        self.total = self.total + view.observation @ WEIGHT
        return int(np.where(view.action_mask, self.total, -np.inf).argmax())


@pytest.fixture
def saved(tmp_path):
    def save(model, name="agent.onnx"):
        content = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def test_a_file_plays_as_the_policy_with_its_weights_does_and_is_hashed(saved):
    twin = Policy([(WEIGHT.T, np.zeros(14))], "standard")
    path = saved(network())
    own, expected = (match([agent, "tactician"], 400, seed=1) for agent in (path, twin))
    assert own.entrants[0].wins == expected.entrants[0].wins
    assert own.entrants[0].policy_hash == load_agent(path).policy.digest
    assert "which rules" in load_agent(path).policy.cautions[0]


def test_the_sample_carries_its_state_from_move_to_move_until_it_is_reset():
    agent, twin = load_agent(SAMPLE), Summing()
    for seed in (1, 2):
        game = Game(seed=seed)
        agent.reset(seed), twin.reset(seed)
        for _ in range(30):
            view = game.view(game.to_play)
            action = agent.act(view)
            assert action == twin.act(view)
            game.play(action)


def test_a_file_with_state_gives_its_one_game_twins_result():
    def played(agent):
        own = match([agent, "tactician", "hoarder"], 60, seed=1).entrants[0]
        return own.wins, own.mean_place, own.lives_lost

    assert played(Summing()) == played(SAMPLE)


def test_a_file_with_state_is_an_opponent_and_sits_at_the_table(command):
    def rewards(opponent):
        envs = gymnasium.make_vec("ninetynine_env:NinetyNine-v0", 8, opponents=[opponent])
        _, infos = envs.reset(seed=1)
        for _ in range(150):
            rows, paid, _, _, infos = envs.step(infos["action_mask"].argmax(1))
            yield rows.tolist(), paid.tolist()

    assert list(rewards(SAMPLE)) == list(rewards(Summing()))
    flags = "--opponents 1 --rules standard --plain --watch --speed instant"
    assert "wins with" in command("play", "--computer", SAMPLE, *flags.split()).out


def test_a_file_for_another_observation_is_refused(saved):
    with pytest.raises(NinetyNineError, match="reads 100 numbers"):
        load_agent(saved(network(weight=WEIGHT[:100])))
    with pytest.raises(NinetyNineError, match="reads version 0"):
        match([SAMPLE, *["random"] * 4], 10)


def test_it_travels_as_the_file_alone_and_runs_with_no_torch_or_telemetry(monkeypatch):
    sent = pickle.dumps(load_agent(SAMPLE))
    assert SAMPLE.read_bytes() in sent
    script = "import pickle, sys; agent = pickle.load(sys.stdin.buffer);"
    script += "print(agent.initial_state(2).shape, 'torch' in sys.modules, end=' ');"
    script += "import os; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    shown = subprocess.check_output([sys.executable, "-c", script], input=sent)
    assert shown.strip() == b"(2, 14) False 1"


def test_the_arena_finds_files_in_a_folder(saved, tmp_path):
    saved(network(), "a.onnx"), saved(network(weight=-WEIGHT), "b.ONNX")
    standings = arena([tmp_path], games=24, seed=1).entrants
    assert len({own.policy_hash for own in standings} - {None}) == 2


def test_a_file_for_other_rules_is_refused_unless_it_fits_and_the_user_insists(saved):
    path = saved(network(description={"format": 1, "rules": Rules().to_dict()}))
    with pytest.raises(NinetyNineError, match="trained under other rules"):
        load_agent(path, rules="jacks-zero")
    assert load_agent(path, rules="jacks-zero", allow_other_rules=True).policy.cautions == ()
    with pytest.raises(NinetyNineError, match="14 actions and these rules have 15"):
        load_agent(path, rules="plus-minus-ten", allow_other_rules=True)
    for agent in load_agent(path), load_agent(SAMPLE):
        with pytest.raises(NinetyNineError, match="loaded for other rules"):
            match([agent, "random"], 10, rules="jacks-zero")


def outside(tensor):
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    return tensor


def with_outside_weights():
    model = network()
    outside(model.graph.initializer[0])
    return model


def with_an_outside_constant_in_a_branch():
    constant = helper.make_node(
        "Constant", [], ["c"], value=outside(numpy_helper.from_array(WEIGHT))
    )
    branch = helper.make_graph([constant], "branch", [], [port("c", 128, 14)])
    model = network()
    model.graph.node.append(helper.make_node("If", ["x"], ["y"], then_branch=branch))
    return model


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a whole ONNX file"),
        (lambda: b"version https://git-lfs.github.com/spec/v1", "not a whole ONNX file"),
        (lambda: network().SerializeToString()[:-900], "not a whole ONNX file"),
        (with_outside_weights, "refers to other files"),
        (with_an_outside_constant_in_a_branch, "refers to other files"),
        (
            lambda: network([helper.make_node("Guess", ["observations"], ["scores"])]),
            "onnxruntime cannot run it.*Guess",
        ),
        (
            lambda: network(
                [helper.make_node("MatMul", ["x", "weight"], ["scores"])], [port("x", "rows", 128)]
            ),
            r"Its inputs are \['x'\].*inputs are observations",
        ),
        (
            lambda: network(inputs=[port("observations", "rows", 128), port("hands", "rows", 4)]),
            "Its inputs are.*hands",
        ),
        (lambda: recurrent(outputs=[port("scores", "rows", 14)]), "with state, next_state"),
        (lambda: network(inputs=[port("observations", 1, 128)]), "dynamic first axis"),
        (
            lambda: network(
                inputs=[port("observations", "rows", 128, kind=TensorProto.DOUBLE)],
                outputs=[port("scores", "rows", 14, kind=TensorProto.DOUBLE)],
                weight=WEIGHT.astype(float),
            ),
            "must be of float32",
        ),
        (
            lambda: recurrent(
                inputs=[port("observations", "rows", 128), port("state", "rows", "any")]
            ),
            "A row must have a fixed size",
        ),
        (lambda: network(description={"format": 3}), "Upgrade"),
        (lambda: network(description=[]), "description is damaged"),
    ],
)
def test_a_foreign_or_damaged_file_is_refused_by_name(saved, make, cause):
    with pytest.raises(NinetyNineError, match=rf"agent\.onnx: .*{cause}"):
        load_agent(saved(make()))


def test_a_file_that_is_too_large_is_refused_unread(saved):
    with saved(b"").open("r+b") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(NinetyNineError, match="too large"):
        load_agent(file.name)


def test_a_wrong_state_or_a_score_that_is_no_number_is_refused(saved):
    observations, masks = Batch(3, seed=1).observe()
    with pytest.raises(NinetyNineError, match="state must be"):
        load_agent(SAMPLE).act_batch(observations, masks, np.zeros((3, 5), np.float32))
    with pytest.raises(NinetyNineError, match="not finite"):
        load_agent(saved(network(weight=WEIGHT * np.nan))).act_batch(observations, masks)


def test_a_file_with_changed_bytes_loads_or_gets_a_clear_error(saved):
    generator, whole, refused = random.Random(1), SAMPLE.read_bytes(), 0
    for _ in range(300):
        content = bytearray(whole)
        content[generator.randrange(-400, 200)] = generator.randrange(256)
        try:
            load_agent(saved(bytes(content))).act(Game(seed=1, first_player=0).view(0))
        except NinetyNineError:
            refused += 1
    assert 100 < refused < 300


def after_the_product(*nodes):
    return network([helper.make_node("MatMul", ["observations", "weight"], ["plain"]), *nodes])


MIXING = {
    "attention": [
        helper.make_node("Softmax", ["plain"], ["shares"], axis=0),
        helper.make_node("Mul", ["plain", "shares"], ["scores"]),
    ],
    "quantised": [
        helper.make_node("DynamicQuantizeLinear", ["plain"], ["bytes", "scale", "zero"]),
        helper.make_node("DequantizeLinear", ["bytes", "scale", "zero"], ["scores"]),
    ],
}


@pytest.mark.parametrize("nodes", MIXING.values(), ids=MIXING)
def test_a_file_whose_rows_mix_computes_each_as_if_alone(nodes, saved):
    own, rows = load_agent(saved(after_the_product(*nodes))).policy, Batch(50, seed=1).observe()
    together, _ = own.run(*rows)
    alone = [own.run(row[None], mask[None])[0][0] for row, mask in zip(*rows, strict=True)]
    assert np.array_equal(together, alone)


def test_a_file_whose_rows_do_not_mix_runs_them_together():
    own, rows = load_agent(SAMPLE).policy, Batch(500, seed=1).observe()
    vars(own)["_session"] = session = mock.Mock(wraps=vars(own)["_session"])
    own.run(*rows, np.zeros((500, 14), np.float32))
    assert session.run.call_count < 5


def dropping(training):
    constants = {"ratio": np.array(0.5, np.float32), "training": np.array(training)}
    return [
        *(
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))
            for name, value in constants.items()
        ),
        helper.make_node("Dropout", ["plain", *constants], ["scores"]),
    ]


def test_a_file_that_draws_random_numbers_is_refused(saved):
    for nodes in [helper.make_node("RandomUniformLike", ["plain"], ["scores"])], dropping(True):
        with pytest.raises(NinetyNineError, match=f"draws random numbers .{nodes[-1].op_type}"):
            load_agent(saved(after_the_product(*nodes)))
    assert load_agent(saved(after_the_product(*dropping(False)))).policy.num_actions == 14


def test_too_new_a_file_is_refused_with_the_cause(saved):
    model = network()
    model.opset_import[0].version = 99
    with pytest.raises(NinetyNineError, match=r"uses opset 99 of ai.onnx.*runs up to \d+"):
        load_agent(saved(model))
    model = network()
    model.ir_version = 99
    with pytest.raises(NinetyNineError, match="IR version: 99, max supported"):
        load_agent(saved(model))
