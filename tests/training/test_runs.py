import errno
import json
import os
import pickle
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tensorboard.summary.writer.record_writer import RecordWriter

from ninetynine_agents import MatchResult, load_agent, load_policy
from ninetynine_env import Batch, NinetyNineError
from ninetynine_training import Recipe, exploit, resume, train
from ninetynine_training.algorithms.checkpoints import fill
from ninetynine_training.algorithms.selfplay import SelfPlay
from ninetynine_training.runs.folder import RunFolder

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
SAMPLES = Path(__file__).parents[1] / "samples"
UPDATE = 32 * 8
TINY = {"games": 32, "rollout": 8, "minibatch": 128, "layers": "8", "critic_layers": "8"}
TINY |= {"steps": 6 * UPDATE, "seed": 1, "threads": 1, "checkpoint_seconds": 0}
TINY_FLAGS = [part for key, v in TINY.items() for part in (f"--{key.replace('_', '-')}", v)]


class KilledError(Exception):
    pass


def after(updates, happening):
    return lambda run: happening() if run.steps == updates * UPDATE else None


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def kill():
    raise KilledError


def digest(folder):
    return load_policy(folder / "policy.safetensors").digest


@pytest.mark.parametrize(
    "settings",
    [
        {"players": "2,3,4", "reward": "game", "average": 0.8},
        {"opponents": "novice,champion", "start_from": "champion", "critic_warmup": 0.6}
        | {"layers": "128,128"},
        {"algo": "maskable-ppo", "opponents": "random"},
        {"algo": "maskable-ppo", "opponents": "self", "players": 3},
    ],
    ids=["selfplay", "best response", "maskable-ppo", "maskable-ppo pool"],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, settings):
    recipe = Recipe(**TINY | settings | {"checkpoint_seconds": 1000})
    train(recipe, tmp_path / "whole")
    stopped = train(recipe, tmp_path / "broken", report=after(3, ctrl_c))
    assert (stopped.finished, stopped.steps) == (False, 3 * UPDATE)
    assert digest(tmp_path / "broken") != digest(tmp_path / "whole")
    assert resume(tmp_path / "broken").finished
    assert digest(tmp_path / "broken") == digest(tmp_path / "whole")


def test_a_killed_run_with_a_damaged_last_checkpoint_goes_on_from_the_one_before(tmp_path):
    whole = train(Recipe(**TINY), tmp_path / "whole")
    with pytest.raises(KilledError):
        train(Recipe(**TINY), tmp_path / "killed", report=after(4, kill))
    last = max((tmp_path / "killed/resume").glob("*.state"))
    content = bytearray(last.read_bytes())
    content[len(content) // 2] ^= 1
    last.write_bytes(content)
    messages, seen = [], []
    run = resume(tmp_path / "killed", notify=messages.append, report=seen.append)
    assert "is damaged" in messages[0]
    assert seen[0].steps == 4 * UPDATE
    assert run.policy.digest == whole.policy.digest


def test_a_run_whose_checkpoints_are_all_damaged_is_left_alone(tmp_path):
    before = train(Recipe(**TINY), tmp_path).policy.digest
    for state in tmp_path.glob("resume/*.state"):
        state.write_bytes(state.read_bytes()[:100])
    with pytest.raises(NinetyNineError, match="Every checkpoint"):
        resume(tmp_path)
    assert digest(tmp_path) == before


def test_a_resume_may_lengthen_a_run_but_not_change_it(tmp_path):
    train(Recipe(**TINY), tmp_path)
    with pytest.raises(NinetyNineError, match=r"has entropy 0\.02, which cannot become 0\.5"):
        resume(tmp_path, entropy=0.5)
    assert resume(tmp_path, steps=8 * UPDATE).steps == 8 * UPDATE


def test_a_lengthened_run_leaves_its_old_average_behind(tmp_path):
    ended = train(Recipe(**TINY, average=0.4), tmp_path)
    longer = resume(tmp_path, steps=100 * UPDATE, report=after(7, ctrl_c))
    assert longer.policy.digest != ended.policy.digest


def test_the_hint_for_playing_names_the_rules_as_they_were_typed(command, tmp_path):
    rules = tmp_path / "our rules.toml"
    rules.write_text('name = "Ours"\nlives = 1')
    outcome = command("train", *TINY_FLAGS, "--rules", rules, "--out", tmp_path / "run")
    assert outcome.out.endswith(f'--rules "{rules}"\n')


@pytest.mark.parametrize(("field", "cause"), [("turn", "the seats"), ("latest_rank", "damaged")])
def test_the_games_in_a_checkpoint_of_format_1_are_checked(field, cause):
    _, arrays = RunFolder(SAMPLES / "run-v1-selfplay").latest_checkpoint(pytest.fail)
    name = next(key for key in arrays if key.endswith(f"/{field}"))
    store = Batch(len(arrays[name]), seed=1).store
    before = store.games.tobytes()
    with pytest.raises(NinetyNineError, match=cause):
        fill({name.rpartition("/")[0]: store}, arrays | {name: arrays[name] + 100})
    assert store.games.tobytes() == before


@pytest.mark.parametrize("sample", ["v1-selfplay", "v1-maskable-ppo", "v2-selfplay"])
def test_a_sample_run_of_each_format_resumes(tmp_path, sample):
    folder = shutil.copytree(SAMPLES / f"run-{sample}", tmp_path / "run")
    seen = []
    assert resume(folder, steps=3 * UPDATE, report=seen.append).finished
    assert [run.steps for run in seen] == [3 * UPDATE]


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_good_weights(tmp_path, monkeypatch):
    collect, seen = SelfPlay.collect, []

    def spoiled(trainer):
        collect(trainer)
        if len(seen) == 3:
            trainer.rewards[0, 0] = np.nan

    monkeypatch.setattr(SelfPlay, "collect", spoiled)
    with pytest.raises(NinetyNineError, match=r"loss is not finite.*last good weights"):
        train(Recipe(**TINY | {"checkpoint_seconds": 1000}), tmp_path, report=seen.append)
    assert digest(tmp_path) == seen[1].policy.digest


def test_a_full_disk_leaves_the_last_policy_whole(tmp_path, monkeypatch):
    seen = []

    def no_space(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError(errno.ENOSPC, "No space left on device")

    def report(run):
        seen.append(run)
        if len(seen) == 2:
            monkeypatch.setattr(os, "fsync", no_space)

    with pytest.raises(OSError, match="No space left"):
        train(Recipe(**TINY), tmp_path, report=report)
    assert digest(tmp_path) == seen[1].policy.digest
    assert not list(tmp_path.rglob("*.part"))


def test_a_full_disk_under_the_tensorboard_log_names_the_file(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    fill_up = after(2, lambda: monkeypatch.setattr(RecordWriter, "write", no_space))
    with pytest.raises(OSError, match="No space left") as failure:
        train(Recipe(**TINY), tmp_path, report=fill_up)
    assert Path(failure.value.filename).parent == tmp_path / "tensorboard"


def test_a_resume_removes_the_drafts_that_a_kill_left_and_nothing_else(tmp_path):
    train(Recipe(**TINY), tmp_path)
    for folder in ("", "resume", "checkpoints"):
        (tmp_path / folder / ".0123456789ab.part").touch()
    (tmp_path / "notes.part").touch()
    resume(tmp_path)
    assert [path.name for path in tmp_path.rglob("*.part")] == ["notes.part"]


def test_sigterm_saves_a_run_as_ctrl_c_does(tmp_path):
    run = train(
        Recipe(**TINY | {"checkpoint_seconds": 1000}),
        tmp_path,
        report=after(2, lambda: signal.raise_signal(signal.SIGTERM)),
    )
    assert (run.finished, digest(tmp_path)) == (False, run.policy.digest)


def test_a_resume_names_every_setting_that_it_cannot_change(tmp_path):
    train(Recipe(**TINY, opponents="random"), tmp_path)
    assert resume(tmp_path, players=2, seed="1").finished
    with pytest.raises(
        NinetyNineError, match=r"players .* 4, and seed 1, .* 5, and rules standard"
    ):
        resume(tmp_path, players=4, seed=5, rules="jacks-zero")


def test_layers_that_the_starting_policy_lacks_are_refused_or_else_start_from_scratch(tmp_path):
    with pytest.raises(NinetyNineError, match=r"layers cannot be 8 .* champion, which has 128,128"):
        train(Recipe(**TINY, start_from="champion"), tmp_path)
    small = {"steps": 1, "games": 24, "threads": 1, "rollout": 2}
    for number, settings in enumerate([{"layers": "8"}, {"start_from": ""}]):
        result = exploit("random", tmp_path / str(number), **small, **settings)
        assert result.baseline is None
    assert load_policy(tmp_path / "0/policy.safetensors").layers[0][0].shape == (8, 128)


def test_a_start_overrules_the_default_layers_but_not_the_same_ones_given(tmp_path):
    settings = {key: v for key, v in TINY.items() if key != "layers"} | {"steps": 1}
    left_out = Recipe(**settings).changed({"start_from": "champion"})
    for given in {"layers": (64, 64)}, {"choice_layers": (64, 32)}:
        with pytest.raises(NinetyNineError, match="layers cannot be 64,"):
            train(left_out.changed(given), tmp_path)
    train(Recipe(**pickle.loads(pickle.dumps(left_out)).changed({}).to_dict()), tmp_path)
    assert resume(tmp_path, **vars(left_out)).finished
    with pytest.raises(NinetyNineError, match="layers unset, which cannot become 64,64"):
        resume(tmp_path, layers=(64, 64))


def test_a_start_that_is_unclear_about_its_training_is_refused_before_any(tmp_path):
    start = replace(load_agent("champion").policy, training={"rule_sets": {"random_rules": "ab"}})
    with pytest.raises(NinetyNineError, match="does not say clearly"):
        train(Recipe(start_from=start, steps=1), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_resumed_attack_refuses_a_table_that_is_not_its_own_even_the_default_one(tmp_path):
    small = {"games": 24, "layers": "8", "rollout": 1, "steps": 1, "threads": 1}
    exploit("random", tmp_path, players=3, rules="jacks-zero", seed=1, **small)
    for given in ({"players": 2}, {"players": 4}, {"rules": "standard"}, {"seed": 5}):
        with pytest.raises(NinetyNineError, match=f"has {next(iter(given))} "):
            exploit("random", tmp_path, resume=True, **given)
    assert exploit("random", tmp_path, resume=True, games=24, seed=1).players == 3


def test_two_runs_cannot_share_a_folder(tmp_path):
    train(Recipe(**TINY), tmp_path)
    with RunFolder(tmp_path).locked(), pytest.raises(NinetyNineError, match="Another run"):
        resume(tmp_path)


def test_the_command_never_overwrites_a_run_and_resumes_with_the_same_flags(command, tmp_path):
    first = command("train", *TINY_FLAGS, "--out", tmp_path)
    assert first.code == 0
    assert "against tactician (95% interval" in first.out
    before = digest(tmp_path)
    again = command("train", *TINY_FLAGS, "--seed", 2, "--out", tmp_path)
    assert (again.code, digest(tmp_path)) == (1, before)
    assert "already in use" in again.err
    assert command("train", *TINY_FLAGS, "--out", tmp_path, "--resume").code == 0
    assert digest(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--opponents", "tactican"], "Did you mean 'tactician'"),
        (["train", "--recipe", "champoin"], "Did you mean 'champion'"),
        (["train", "--seconds", "-1"], "seconds must be a number"),
        (["train", "--device", "abacus"], "no device 'abacus'"),
        (["train", "--start-from", "greedy"], "needs a trained policy"),
        (["train", "--start-from", "champion", "--layers", "64,64"], "--layers cannot be 64,64"),
        (["train", "--resume"], "no run in runs/"),
        (["exploit", "champoin"], "Did you mean 'champion'"),
        (["exploit", "champion", "--rules", "mini"], "trained under other rules"),
        (["exploit", "random", "--players", "9"], "--players must be"),
        (["exploit", "random", "--json", "."], "is a folder"),
        (["exploit", "random", "--json", "a", "--out", "a"], "run itself needs"),
        (["exploit", "random", "--json", "a/run.json", "--out", "a"], "run itself needs"),
        (["exploit", "random", "--out", f"{__file__}/run"], "can be written"),
        (["train", "--out", f"{__file__}/run"], "can be written"),
    ],
)
def test_bad_flags_are_refused_before_a_folder_is_made(
    command, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    outcome = command(*arguments)
    assert outcome.code == 1
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_the_exploit_command_states_a_lower_bound_and_saves_it(command, tmp_path):
    flags = "--steps", 1, "--games", 400, "--seed", 1, "--threads", 1, "--players", 3
    outcome = command("exploit", "random", *flags, "--out", tmp_path)
    assert "random can be beaten by at least" in outcome.out
    assert "lower bound" in outcome.out
    saved = json.loads((tmp_path / "exploit.json").read_text())
    assert saved["exploiter"]["gain"] == pytest.approx(saved["exploiter"]["win_rate"] - 1 / 3)
    sample = json.loads((SAMPLES / "exploit-v1.json").read_text())
    assert sample.keys() <= saved.keys()
    assert sample["exploiter"].keys() <= saved["exploiter"].keys()
    resuming = "exploit", "random", "--resume", "--out", tmp_path, "--games", 24
    refusal = command(*resuming, "--players", 2, "--seed", 5).err
    assert "players 3, which cannot become 2, and seed 1, which cannot become 5" in refusal
    assert "3 players" in command(*resuming).out


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGHUP")
@pytest.mark.parametrize(("before", "updates"), [(signal.SIG_DFL, 2), (signal.SIG_IGN, 6)])
def test_a_closed_terminal_saves_a_run_and_under_nohup_it_goes_on(tmp_path, before, updates):
    hang_up = after(2, lambda: [signal.raise_signal(signal.SIGHUP) for _ in range(2)])
    previous = signal.signal(signal.SIGHUP, before)
    try:
        run = train(Recipe(**TINY | {"checkpoint_seconds": 1000}), tmp_path, report=hang_up)
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert (run.steps, digest(tmp_path)) == (updates * UPDATE, run.policy.digest)


@pytest.mark.parametrize("code", ["ENOLCK", "ENOSYS", "EOPNOTSUPP", "EINVAL"])
def test_a_folder_that_cannot_be_locked_trains_and_resumes(tmp_path, monkeypatch, code):
    def no_locks(*_):
        raise OSError(getattr(errno, code), "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    assert train(Recipe(**TINY | {"steps": 1}), tmp_path).finished
    assert resume(tmp_path, steps=2 * UPDATE).steps == 2 * UPDATE


def test_a_resume_without_checkpoints_leaves_the_finished_policy(tmp_path):
    before = train(Recipe(**TINY), tmp_path).policy.digest
    shutil.rmtree(tmp_path / "resume")
    with pytest.raises(NinetyNineError, match="--start-from"):
        resume(tmp_path, report=after(1, ctrl_c))
    assert digest(tmp_path) == before


def test_a_resume_refuses_a_length_that_the_run_has_passed(tmp_path):
    train(Recipe(**TINY), tmp_path, report=after(3, ctrl_c))
    with pytest.raises(NinetyNineError, match="already trained for 768 steps"):
        resume(tmp_path, steps=UPDATE)
    assert resume(tmp_path).steps == 6 * UPDATE


def test_a_resume_with_a_recipe_keeps_the_hardware_that_the_run_was_given(command, tmp_path):
    flags = *TINY_FLAGS, "--recipe", "selfplay", "--out", tmp_path
    command("train", *flags, "--device", "auto")
    assert command("train", *flags, "--resume").code == 0
    assert RunFolder(tmp_path).load_recipe().device == "auto"


def test_an_attack_killed_while_it_measures_goes_on_from_the_games_that_it_had(
    tmp_path, monkeypatch
):
    small = {"games": 40_000, "layers": "8", "rollout": 1, "steps": 1, "seed": 1}
    whole, save, kept = exploit("random", tmp_path / "whole", **small), MatchResult.save, []

    def save_and_die(result, path):
        save(result, path)
        kept.append(result.games)
        if len(kept) == 2:
            kill()

    monkeypatch.setattr("ninetynine_agents.evaluation.runner.SECONDS_BETWEEN_PARTIALS", 0)
    monkeypatch.setattr(MatchResult, "save", save_and_die)
    with pytest.raises(KilledError):
        exploit("random", tmp_path / "run", **small)
    resumed = exploit("random", tmp_path / "run", games=40_000, resume=True)
    assert kept[2] >= kept[1] > 0
    assert resumed.exploiter == whole.exploiter
    assert not (tmp_path / "run/resume/exploiter.json").exists()
