import json
import os
import shutil
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from scipy import stats

from ninetynine_agents import load_policy
from ninetynine_env import NinetyNineError
from ninetynine_training import Recipe, SeedsResult, resume, resume_seeds, train, train_seeds
from ninetynine_training.runs import seed_worker
from ninetynine_training.runs.measuring import Measurement

pytestmark = pytest.mark.usefixtures("brief_monitoring", "no_curves")
SAMPLE = Path(__file__).parents[1] / "samples" / "seeds-v1"
UPDATE = 32 * 8
TINY = {"games": 32, "rollout": 8, "minibatch": 128, "layers": "8", "critic_layers": "8"}
TINY |= {"steps": 11 * UPDATE}
TINY_FLAGS = [part for key, v in TINY.items() for part in (f"--{key.replace('_', '-')}", v)]


@pytest.fixture(autouse=True)
def _an_update_a_call(monkeypatch):
    monkeypatch.setattr("ninetynine_training.runs.seeds._SECONDS_A_CALL", 0)


@pytest.fixture(scope="module")
def alone(tmp_path_factory, brief_monitoring, no_curves):
    """The weights of seeds 1 and 2, each trained as a single run."""
    recipes = (Recipe(**TINY, seed=seed, threads=1) for seed in (1, 2))
    return [train(recipe, tmp_path_factory.mktemp("alone")).policy.digest for recipe in recipes]


def digests(folder):
    return [load_policy(path).digest for path in sorted(folder.glob("seed-*/policy.safetensors"))]


def once(condition, happening):
    def report(result):
        if not report.happened and condition(result):
            report.happened = True
            happening()

    report.happened = False
    return report


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_each_seed_is_the_single_run_of_that_seed_and_the_band_is_their_mean(tmp_path, alone):
    result = train_seeds(Recipe(**TINY), tmp_path, 3)
    assert [run.folder.name for run in result.runs] == ["seed-1", "seed-2", "seed-3"]
    assert digests(tmp_path)[:2] == alone
    assert len(set(digests(tmp_path))) == 3
    steps = [UPDATE * updates for updates in (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11)]
    for curve in result.curve, *(run.curve for run in result.runs):
        assert [point.steps for point in curve] == steps
    rates = [run.curve[-1].win_rate for run in result.runs]
    low, high = stats.ttest_1samp(rates, 0).confidence_interval()
    assert (result.final.low, result.final.high) == pytest.approx((max(0, low), high))
    assert result.final == result.curve[-1]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_timed_runs_share_the_steps_that_all_of_them_reached(tmp_path):
    result = train_seeds(Recipe(**TINY | {"steps": None}, seconds=0.05, seed=7), tmp_path, 2)
    assert result.seeds == (7, 8)
    shortest = min(result.runs, key=lambda run: run.steps)
    shared = [point.steps for point in result.curve]
    assert shared[: len(shortest.curve) - 1] == [point.steps for point in shortest.curve[:-1]]
    assert len(shared) > 1


def test_stopped_seeds_resume_to_the_same_weights_and_may_gain_another(tmp_path, alone):
    stop = once(lambda result: result.progress > 0.6, ctrl_c)
    stopped = train_seeds(Recipe(**TINY), tmp_path, 2, report=stop)
    assert [run.finished for run in stopped.runs] == [True, False]
    assert stopped.final is None
    with pytest.raises(NinetyNineError, match="has entropy"):
        resume_seeds(tmp_path, entropy=1)
    with pytest.raises(NinetyNineError, match="several seeds"):
        resume(tmp_path)
    with pytest.raises(NinetyNineError, match="holds a single run"):
        resume_seeds(tmp_path / "seed-1")
    assert resume_seeds(tmp_path, 3).finished
    assert digests(tmp_path)[:2] == alone
    assert json.loads((tmp_path / "seeds.json").read_text())["seeds"] == len(digests(tmp_path)) == 3


def test_the_sample_folder_of_format_1_resumes(tmp_path):
    result = resume_seeds(shutil.copytree(SAMPLE, tmp_path / "seeds"))
    assert (result.finished, result.seeds) == (True, (1, 2))


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_workers_may_die_or_grow_and_are_stopped_without_psutil_or_pgrep(
    command, tmp_path, alone, monkeypatch, recwarn
):
    def train(trainer, recipe, folder, seconds):
        """It is sent to the workers, where `trainer.train` is the real one."""
        with (tmp_path / f"calls-{recipe.seed}").open("a+") as calls:
            print(os.getpid(), file=calls, flush=True)
            calls.seek(0)
            count = len(calls.readlines())
        if (recipe.seed, count) == (1, 3):
            os.kill(os.getpid(), signal.SIGKILL)
        elif count == 3:
            trainer.ballast = b"x" * 400_000_000
            time.sleep(1.1)  # loky looks at a worker's size once a second
        elif count == 6:  # once both are here, every process is signalled, as by a scheduler
            (tmp_path / f"far-{recipe.seed}").touch()
            while len(list(tmp_path.glob("far-*"))) < 2:
                time.sleep(0.02)
            for process in (os.getpid(), os.getppid())[: recipe.seed]:
                os.kill(process, signal.SIGTERM)
            time.sleep(0.5)
        return trainer.train(recipe, folder, seconds)

    def hide_both(*_):
        """They are needed only to clear away the dead worker."""
        if len(list(tmp_path.glob("far-*"))) == 2:
            patch.setattr("loky.backend.utils.psutil", None)
            patch.setenv("PATH", "")

    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(seed_worker.SeedTrainer, "train", train)
        patch.setattr("ninetynine_training.runs.seeds.write_files", hide_both)
        flags = "--checkpoint-seconds 0 --seeds 2 --workers 2 --out seeds"
        run = command("train", *TINY_FLAGS, *flags.split())
    said = [line for line in (run.err + run.out).splitlines() if "seeds done" not in line]
    assert (run.code, len(said)) == (130, 3), said
    assert said[0] == "The worker with seed 1 died. It goes on from its checkpoint."
    assert said[1].startswith("Stopped and saved")
    assert not [own for own in recwarn if "loky" in own.filename]
    processes = [set(Path(f"calls-{seed}").read_text().split()) for seed in (1, 2)]
    assert list(map(len, processes)) == [2, 1]
    assert resume_seeds("seeds").finished
    assert digests(tmp_path / "seeds") == alone


def test_ray_takes_over_stopped_seeds_and_sends_their_files_home(tmp_path, alone):
    stop = once(lambda result: result.progress > 0.2, ctrl_c)
    train_seeds(Recipe(**TINY, checkpoint_seconds=0), tmp_path, 2, report=stop)
    seen = []
    result = resume_seeds(tmp_path, ray="local", workers=1, report=seen.append)
    assert seen[0].runs[0].steps == 6 * UPDATE
    assert digests(tmp_path) == alone
    for run in result.runs:
        assert len(list(run.folder.glob("resume/*.state"))) == 3
        assert (run.folder / "curve.png").exists()


def test_a_failing_seed_is_named(tmp_path):
    (tmp_path / "bad.py").write_text("def act(view): raise KeyError('lost')")
    recipe = Recipe(**TINY, opponents=f"{tmp_path / 'bad.py'}:act")
    with pytest.raises(NinetyNineError, match=r"With seed 1: .*KeyError"):
        train_seeds(recipe, tmp_path / "seeds", 2)


def test_the_command_trains_seeds_and_resumes_the_latest(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = command("train", *TINY_FLAGS, "--steps", UPDATE, "--seeds", 2)
    assert "over 2 seeds" in outcome.out
    assert "0 of 2 seeds done" in outcome.err or "1 of 2 seeds done" in outcome.err
    assert "seed-2, after 512 steps" in command("train", "--resume", "--steps", 2 * UPDATE).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seeds 1", "--seeds must be a whole number from 2 to 100"),
        ("--seeds 2 --workers 0", "--workers must be"),
        ("--seeds 2 --opponents tactican --monitor random", "Did you mean"),
        ("--seeds 2 --device abacus", "no device"),
        ("--seeds 2 --ray nowhere", "A Ray address is"),
        ("--workers 2", "--workers shares out the runs of --seeds"),
        ("--ray local", "--ray shares out"),
    ],
)
def test_bad_flags_are_refused_before_a_folder_is_made(
    command, tmp_path, monkeypatch, flags, message
):
    monkeypatch.chdir(tmp_path)
    assert message in command("train", *flags.split()).err
    assert not list(tmp_path.iterdir())


def test_seeds_that_agree_by_chance_keep_the_luck_of_their_games():
    point = Measurement(1, 1, 100, 0.5, 0.4, 0.6)
    run = SimpleNamespace(curve=(point,), finished=True)
    final = SeedsResult(Path(), Recipe(), (1, 2, 3, 4), (run,) * 4).final
    assert (final.low, final.high) == pytest.approx((0.45, 0.55))


def test_seeds_on_a_local_ray_share_its_gpus_and_a_numbered_one_stays_visible(monkeypatch):
    """Ray only counts GPUs, so it can be told of two that are not there."""

    def visible(worker):
        return worker.submit(lambda _: os.environ.get("CUDA_VISIBLE_DEVICES")).result(60)

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr(seed_worker, "choose_device", torch.device)
    monkeypatch.setattr(seed_worker, "SeedTrainer", lambda *_: None)  # which would import torch
    with seed_worker.seed_workers(Recipe(device="cuda"), 5, 3, "local") as workers:
        shown = list(map(visible, workers))
        assert (len(shown), set(shown)) == (3, {"0", "1"})
        workers[0].shutdown()
        workers[1].shutdown()
        with seed_worker.seed_workers(Recipe(device="cuda:1"), 5, 1, "local") as [worker]:
            assert visible(worker) is None
        with pytest.raises(NinetyNineError, match="3 of its GPUs"):
            seed_worker.seed_workers(Recipe(device="cuda:2"), 5, 1, "local").__enter__()


def test_another_run_in_a_seeds_folder_is_left_alone(tmp_path):
    train_seeds(Recipe(**TINY | {"steps": 1}), tmp_path, 2)
    other = train(Recipe(**TINY | {"steps": 1}, seed=3, entropy=0.5), tmp_path / "seed-3")
    with pytest.raises(NinetyNineError, match="seed-3 holds a run with another entropy"):
        resume_seeds(tmp_path, 3, steps=2 * UPDATE)
    assert digests(tmp_path)[2] == other.policy.digest
