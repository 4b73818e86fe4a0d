from pathlib import Path

import pytest

from ninetynine_agents import load_policy, match, save_policy
from ninetynine_env import Replay
from ninetynine_env.errors import NinetyNineError
from ninetynine_env.files import FileKind, check_output_folder, check_outputs

SAMPLES = Path(__file__).parents[1] / "samples"
KIND = FileKind.json("ninetynine-replay", "replay")


def test_checking_outputs_leaves_nothing_behind(tmp_path):
    check_outputs((tmp_path / "new" / "a.json", KIND), (None, KIND), (tmp_path / "b.json", KIND))
    check_output_folder(tmp_path / "games")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["."], "is a folder"),
        (["file/a.json"], "Not a directory"),
        (["x" * 300], "too long"),
        (["a\0b"], "null"),
        (["a.json", "new/../a.json"], "both named"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_with_the_cause(tmp_path, names, message):
    (tmp_path / "file").touch()
    with pytest.raises(NinetyNineError, match=message):
        check_outputs(*((tmp_path / name, KIND) for name in names))


def test_saving_replaces_only_an_empty_file_or_one_of_its_own_kind(tmp_path):
    policy = load_policy(SAMPLES / "policy-v2.safetensors")
    savers = {
        "policy-v1.safetensors": lambda path: save_policy(policy, path),
        "replay-v1.json": Replay.load(SAMPLES / "replay-v1.json").save,
        "match-partial-v1.json": match(["greedy", "random"], 2).save,
    }
    others = ["rules-v1.toml", "snapshot-v1.safetensors", "benchmark-v1.json", "recurrent-v1.onnx"]
    path = tmp_path / "output"
    for own, save in savers.items():
        path.write_bytes(b"")
        save(path)
        for name in (*savers, *others):
            path.write_bytes(before := (SAMPLES / name).read_bytes())
            if name == own:
                save(path)
            else:
                with pytest.raises(NinetyNineError, match="will not be replaced"):
                    save(path)
                assert path.read_bytes() == before
