import dataclasses
import json
import math
import random
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors

from ninetynine_agents import Policy, arena, load_agent, load_policy, match, save_policy
from ninetynine_env import Batch, Mix, NinetyNineError, Rules, decode_observation, random_rules
from ninetynine_env.core.layouts.v1 import CHOICE_SIZE, TABLE_SIZE

SAMPLES = Path(__file__).parents[2] / "samples"


def stack(*sizes):
    generator = np.random.default_rng(sum(sizes))
    shapes = zip(sizes[1:], sizes, strict=False)
    return [(generator.normal(size=shape), generator.normal(size=shape[0])) for shape in shapes]


def small_policy(**changes):
    parts = {"observation_version": 1, "choice_layers": stack(CHOICE_SIZE, 3, 4, 1), "rules": None}
    return Policy(stack(TABLE_SIZE, 2, 3), **parts | changes)


def positions(count=600):
    batch = Batch(count, Mix([2, 5, 8]), Mix(["taiwan", "standard", random_rules(7)]), seed=1)
    for _ in range(12):
        batch.step(batch.random_actions())
    return batch.observe()


def test_every_legal_choice_is_scored_with_the_same_weights():
    policy, (observations, masks) = small_policy(activation="tanh"), positions()
    (w1, b1), (w2, b2), (w3, b3), (w4, b4), (w5, b5) = policy.layers + policy.choice_layers
    table = np.tanh(observations[:, :TABLE_SIZE] @ w1.T + b1) @ w2.T + b2
    joined = np.tanh(decode_observation(observations)["choices"] @ w3.T + b3 + table[:, None])
    expected = (np.tanh(joined @ w4.T + b4) @ w5.T + b5)[..., 0] * masks
    np.testing.assert_allclose(policy.scores(observations), expected, atol=1e-4)


def test_the_sample_of_format_2_opens_and_is_what_is_written_today(tmp_path):
    save_policy(small_policy(), tmp_path / "new.safetensors")
    assert load_policy(SAMPLES / "policy-v2.safetensors").digest == small_policy().digest
    for policy, version in (small_policy(), 2), (load_agent("champion").policy, 1):
        save_policy(policy, tmp_path / "new.safetensors")
        with safetensors.safe_open(tmp_path / "new.safetensors", "numpy") as file:
            assert json.loads(file.metadata()["ninetynine"])["format"] == version


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"choice_layers": stack(CHOICE_SIZE, 4, 1)}, "must give 3 numbers"),
        ({"choice_layers": stack(CHOICE_SIZE, 3, 2)}, "end them with 1"),
        ({"choice_layers": stack(5, 3, 1)}, f"Choice layer 0 should take {CHOICE_SIZE}"),
        ({"observation_version": 0}, "needs observation_version=1"),
        ({"observation_version": 3}, "observation_version must be"),
        ({"rules": "standard"}, "rules=None"),
    ],
)
def test_choice_layers_that_do_not_fit_are_refused(changes, message):
    with pytest.raises(NinetyNineError, match=message):
        small_policy(**changes)


def test_the_generalist_refuses_version_0_observations_and_plays_padded_ones():
    agent, (observations, masks) = load_agent("generalist-v1"), positions()
    assert masks[range(len(masks)), agent.act_batch(observations, masks)].all()
    with pytest.raises(NinetyNineError, match="version=1"):
        agent.act_batch(*Batch(4).observe())


def test_the_generalist_met_no_preset_but_the_standard_rules():
    met = load_agent("generalist-v1").policy.training["rule_sets"]
    assert list(map(Rules.from_dict, met["rules"])) == [Rules()]
    assert met["random_rules"][1] <= 4000


def test_a_policy_hashes_its_choice_layers():
    other = dataclasses.replace(small_policy(), choice_layers=stack(CHOICE_SIZE, 3, 5, 1))
    assert other.digest != small_policy().digest


def test_expert_is_the_generalist_wherever_the_champion_cannot_play():
    assert match(["expert", *["random"] * 3], 24).entrants[0].name == "champion"
    assert match(["expert", *["random"] * 4], 10).entrants[0].name == "generalist"
    assert "generalist" in [own.name for own in arena(["expert"], players=5, games=10).entrants]
    for settings in {"num_players": 6}, {"rules": Mix(["standard", "nines-high"])}:
        gymnasium.make("ninetynine_env:NinetyNine-v1", opponents=["expert"], **settings).reset()


ODD_SHAPES = [], [0], [1], [3, 0], [0, 2**62], [2**63, 0], [1, 1, 3], [3, CHOICE_SIZE - 1]
ODD_VALUES = None, True, -1, 0, 1.5, 3, 10**30, float("nan"), "", "x" * 5000, [], [1], {}, {"a": 1}
SIZES = {"F32": 4, "F16": 2, "BF16": 2, "F64": 8, "I32": 4, "BOOL": 1, "x" * 5000: 1}


def spoiled(whole, chance):
    """A well-packed file with one thing wrong in its tensors or its description, or cut short."""
    tensors = dict(sorted(safetensors.deserialize(whole)))
    header = json.loads(whole[8 : 8 + int.from_bytes(whole[:8], "little")])
    description = json.loads(header["__metadata__"]["ninetynine"])
    name, key = chance.choice(list(tensors)), chance.choice([*description, "cautions"])
    own, size = tensors[name], len(tensors[name]["data"])
    match chance.randrange(9):
        case 0:
            return whole[: chance.randrange(len(whole))]
        case 1:
            shape = chance.choice([own["shape"][::-1], [size // 4], *ODD_SHAPES])
            own |= {"shape": shape, "data": (own["data"] * 200)[: 4 * math.prod(shape)]}
        case 2:
            dtype = chance.choice(list(SIZES))
            own |= {"dtype": dtype, "data": (own["data"] * 2)[: size // 4 * SIZES[dtype]]}
        case 3:
            own["data"] = own["data"][4:] + np.float32(chance.choice(["nan", "inf", 7])).tobytes()
        case 4:
            lost = chance.choice([name, name.rpartition(".")[0], name.partition(".")[0]])
            tensors = {other: v for other, v in tensors.items() if not other.startswith(lost)}
        case 5:
            tensors[chance.choice(["value", "layers.2.weight", "choice_layers.x", ""])] = own
        case 6:
            other = chance.choice(list(tensors))
            tensors |= {name: tensors[other], other: own}
        case 7:
            description[key] = chance.choice(ODD_VALUES)
        case _:
            description.pop(key, None)
    header, body = {"__metadata__": {"ninetynine": json.dumps(description)}}, b""
    for name, own in tensors.items():
        offsets = len(body), len(body := body + own["data"])
        header[name] = {"dtype": own["dtype"], "shape": own["shape"], "data_offsets": offsets}
    return len(text := json.dumps(header).encode()).to_bytes(8, "little") + text + body


def test_a_spoiled_file_of_format_2_plays_as_it_did_or_is_refused_with_cause_and_fix(tmp_path):
    whole, path = (SAMPLES / "policy-v2.safetensors").read_bytes(), tmp_path / "bad.safetensors"
    digests, messages = set(), []
    for seed in range(1000):
        path.write_bytes(spoiled(whole, random.Random(seed)))
        try:
            digests.add(load_policy(path).digest)
        except NinetyNineError as error:
            messages.append(str(error).removeprefix(f"{path}: "))
    assert digests == {small_policy().digest}
    assert len(messages) > 800
    clear = r".{15,400}[.?] (Copy or train it again|Upgrade ninetynine)\."
    assert {own[:500] for own in messages if not re.fullmatch(clear, own)} == set()
