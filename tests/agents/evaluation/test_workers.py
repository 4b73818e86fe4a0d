import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import ray

from ninetynine_agents import EntrantError, load_agent, match, save_policy
from ninetynine_agents.evaluation.ray_backend import start_local_ray
from ninetynine_env import NinetyNineError

WITH_STATE = Path(__file__).parents[2] / "samples" / "recurrent-v1.onnx"
AGENTS = """
import os, pathlib, signal
import numpy as np
from {neighbour} import favourite

class Forgetful:
    '''Its play depends on all that it has seen, and the first worker to get far enough dies.'''
    calls = 0

    def act(self, view): ...

    def act_batch(self, observations, masks):
        self.calls += 1
        if self.calls == 20 and os.getpid() != {parent}:
            try:
                pathlib.Path({grave!r}).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return (masks * (1 + favourite(self.calls))).argmax(axis=1)

def broken(view):
    return view.no_such_field
"""


@pytest.fixture
def own(tmp_path):
    """A user's folder, with an agent that imports a module beside it, and a policy."""
    neighbour = f"beside_{tmp_path.name}"
    (tmp_path / f"{neighbour}.py").write_text(
        "import numpy as np\ndef favourite(turn): return np.arange(14) == turn % 14"
    )
    (tmp_path / "mine.py").write_text(
        AGENTS.format(neighbour=neighbour, parent=os.getpid(), grave=str(tmp_path / "killed"))
    )
    save_policy(load_agent("champion").policy, tmp_path / "policy.safetensors")
    return tmp_path


def check_a_killed_worker_and_no_shared_disk_change_nothing(own, **backend):
    def remove_the_files(done, total):
        for path in (*own.glob("*.py"), *own.glob("*.safetensors")):
            path.unlink()

    agents = [f"{own}/mine.py:Forgetful", own / "policy.safetensors", "novice"]
    here = match(agents, 2400, 1)
    assert not (own / "killed").exists()
    assert match(agents, 2400, 1, progress=remove_the_files, **backend) == here
    assert (own / "killed").exists()


def test_local_workers_give_the_same_result_even_if_one_is_killed(own):
    check_a_killed_worker_and_no_shared_disk_change_nothing(own, workers=2)


def test_an_agent_that_cannot_be_pickled_is_loaded_by_each_worker_or_else_refused(tmp_path):
    (tmp_path / "locked.py").write_text(
        "import threading\nLOCK = threading.Lock()\n"
        "def play(view):\n    with LOCK:\n        return view.legal_actions[0]"
    )
    agents = [f"{tmp_path}/locked.py:play", WITH_STATE]
    assert match(agents, 100, 1, workers=2) == match(agents, 100, 1)
    lock = threading.Lock()
    with pytest.raises(NinetyNineError, match="cannot be sent to workers"):
        match([lambda view: lock, "greedy"], workers=2)


def test_a_worker_that_must_load_an_agent_refuses_another_in_its_place(tmp_path):
    source = tmp_path / "locked.py"
    code = "import threading\nLOCK = threading.Lock()\ndef play(view): return LOCK and {}"
    source.write_text(code.format("view.legal_actions[0]"))
    with pytest.raises(NinetyNineError, match="found another agent"):
        match(
            [f"{source}:play", "greedy"],
            2,
            workers=2,
            progress=lambda *_: source.write_text(code.format(13)),
        )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_exit_with_the_command_and_sigterm_saves_the_games(number, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\nmoves = []\ndef play(view):\n    moves.append(0)\n"
        "    if len(moves) == 5000:\n        pathlib.Path('far').touch()\n"
        "        time.sleep(600)\n"
        "    return view.legal_actions[0]"
    )
    line = "-m ninetynine_cli match slow.py:play greedy --games 9999 --workers 2 --json m.json"
    with psutil.Popen([sys.executable, *line.split()], cwd=tmp_path) as run:
        while not (tmp_path / "far").exists() and run.poll() is None:
            time.sleep(0.05)
        workers = run.children(recursive=True)
        run.send_signal(number)
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_alive, workers))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for worker in alive:
        worker.kill()
    assert len(workers) >= 2
    assert not alive
    if number == signal.SIGTERM:
        assert run.returncode == 130
        assert json.loads((tmp_path / "m.json").read_text())["partial"]


def test_ctrl_c_while_workers_start_prints_no_traceback(tmp_path):
    line = "-m ninetynine_cli match novice greedy --games 100000000 --workers 2"
    with psutil.Popen(
        [sys.executable, *line.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # whatever ours is
    ) as run:
        workers = []
        while not any(own.cpu_times().user > 0.05 for own in workers) and run.poll() is None:
            time.sleep(0.01)
            workers = [own for own in run.children() if "LokyProcess" in " ".join(own.cmdline())]
        for process in workers:
            process.send_signal(signal.SIGINT)
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == 130


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="class")
def cluster():
    before = set(psutil.Process().children(recursive=True))
    start_local_ray(1)
    yield set(psutil.Process().children(recursive=True)) - before
    ray.shutdown()


class TestOnRay:
    def test_ray_listens_on_loopback_only_and_has_no_server_that_reports_usage(self, cluster):
        running = [process for process in cluster if process.is_running()]
        sockets = [own for process in running for own in process.net_connections()]
        addresses = {end.ip for own in sockets for end in (own.laddr, own.raddr) if end}
        assert addresses
        assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        assert not any("dashboard.py" in " ".join(process.cmdline()) for process in running)

    def test_ray_gives_the_same_result_even_if_a_worker_is_killed(self, cluster, own):
        address = ray.get_runtime_context().gcs_address
        check_a_killed_worker_and_no_shared_disk_change_nothing(own, ray=address)
        assert ray.is_initialized()

    def test_the_command_joins_a_ray_by_its_address(self, cluster, tmp_path):
        address = ray.get_runtime_context().gcs_address
        line = f"match novice greedy --games 100 --seed 1 --json m.json --ray {address}"
        subprocess.run(
            [sys.executable, "-m", "ninetynine_cli", *line.split()], cwd=tmp_path, check=True
        )
        wins = json.loads((tmp_path / "m.json").read_text())["entrants"][0]["wins"]
        assert wins == match(["novice", "greedy"], 100, 1).entrants[0].wins

    def test_an_entrant_that_fails_on_ray_is_reported_as_it_is_here(self, cluster, own):
        messages = []
        for backend in ({}, {"ray": "local"}):
            with pytest.raises(EntrantError, match="no_such_field") as stop:
                match([f"{own}/mine.py:broken", "greedy"], 2, 1, save_games=own, **backend)
            messages.append(str(stop.value).replace(f'File "{own}/mine.py", ', ""))
        assert messages[0] == messages[1]


def test_an_address_where_nothing_answers_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(NinetyNineError, match="Nothing answers"):
            match(["random", "greedy"], ray=f"127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "locl", "127.0.0.1:port", True])
def test_what_is_not_an_address_is_refused(address):
    with pytest.raises(NinetyNineError, match="A Ray address is"):
        match(["random", "greedy"], ray=address)


def test_ray_that_is_not_installed_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[ray\]"'):
        match(["random", "greedy"], ray="local")
