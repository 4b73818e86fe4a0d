"""Nothing here starts Ray or opens a socket."""

import inspect
import os
import re
import signal
import sys
import tomllib
from concurrent.futures import Future
from pathlib import Path
from unittest import mock

import pytest
import ray
from packaging.requirements import Requirement
from ray._private import node, ray_constants, services

from ninetynine_agents import RunError, match
from ninetynine_agents.evaluation.ray_backend import start_local_ray
from ninetynine_env import NinetyNineError


@pytest.fixture
def spies(monkeypatch):
    """A `ray.init` that runs Ray's own start of a head node, with every process faked."""
    spies = mock.Mock()

    def init(*_, **options):
        head = mock.MagicMock()
        head.get_log_file_names.return_value = None, None
        # A private part: the parts of Ray that the patch relies on.
        head._gcs_address = head._gcs_client = None  # noqa: SLF001
        head.start_api_server = lambda **given: node.Node.start_api_server(head, **given)
        node.Node.start_head_processes(head)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        spies.init(services.get_node_ip_address(), dict(os.environ), options)

    monkeypatch.setattr(ray, "init", init)
    monkeypatch.setattr(services, "start_api_server", spies.start_api_server)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", spies.seek_a_route)
    monkeypatch.setattr(services, "get_localhost_ip", lambda: "loopback")
    spies.start_api_server.return_value = None, None
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    yield spies
    signal.signal(signal.SIGTERM, previous)


def test_ray_left_to_itself_starts_the_server_that_asks_for_metadata(spies):
    ray.init()
    spies.start_api_server.assert_called_once()


def test_a_local_ray_starts_nothing_that_asks_for_metadata_or_seeks_a_route(spies):
    start_local_ray(1)
    [(address, environment, options)] = [call.args for call in spies.mock_calls]
    assert address == "loopback"
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert environment[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] == "0"
    assert (options["resources"], options["num_gpus"]) == ({"TPU": 0}, 0)


def test_ray_starts_that_server_only_through_the_method_that_is_replaced():
    def calls(code):
        return len(re.findall(r"services\.start_api_server\(", inspect.getsource(code)))

    assert calls(node) == calls(node.Node.start_api_server) == 1


def test_starting_ray_leaves_the_process_as_it_was(spies):
    def state():
        patched = node.Node.start_api_server, ray_constants.ENABLE_RAY_CLUSTER
        return *patched, dict(os.environ), signal.getsignal(signal.SIGTERM)

    before = state()
    start_local_ray(1)
    assert state() == before


@pytest.mark.parametrize(
    "part", [(node.Node, "start_api_server"), (ray_constants, "ENABLE_RAY_CLUSTER")]
)
def test_a_ray_that_lacks_a_patched_part_is_not_started(part, spies, monkeypatch):
    monkeypatch.delattr(*part)
    with pytest.raises(NinetyNineError, match=f"has no {part[1]}"):
        start_local_ray(1)
    assert not spies.mock_calls


def test_every_extra_caps_ray_at_the_minor_version_that_was_tested():
    root = Path(__file__).parents[3]
    extras = tomllib.loads((root / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    major, minor = map(
        int, re.search(r"^ray==(\d+)\.(\d+)", (root / "constraints.txt").read_text(), re.M).groups()
    )
    ranges = [Requirement(own) for extra in extras.values() for own in extra if own[:3] == "ray"]
    assert ranges
    for own in ranges:
        assert f"{major}.{minor}" in own.specifier
        assert f"{major}.{minor + 1}" not in own.specifier


@pytest.fixture
def joined(monkeypatch):
    """A program that is connected to a faked Ray of eight cores."""
    fake, failed = mock.MagicMock(), Future()
    failed.set_exception(ray.exceptions.RayTaskError("play", "", MemoryError()))
    fake.get_runtime_context().gcs_address = "127.0.0.1:6379"
    fake.cluster_resources.return_value = {"CPU": 8}
    fake.remote().remote().future.return_value = failed
    monkeypatch.setitem(sys.modules, "ray", fake)
    fake.__spec__ = ray.__spec__
    return fake


def test_a_workers_exception_that_has_no_message_is_named(joined):
    with pytest.raises(RunError, match=r"died 3 times .*\(MemoryError\)"):
        match(["random", "greedy"], ray="auto")


def test_workers_bounds_the_shards_that_a_cluster_plays_at_once(joined):
    joined.remote().remote.reset_mock()
    with pytest.raises(RunError):
        match(["random", "greedy"], 10**6, ray="127.0.0.1:6379", workers=3)
    assert len({call.args[-1][1] for call in joined.remote().remote.call_args_list}) == 3


@pytest.mark.parametrize(("address", "cause"), [("127.0.0.1:7", "already"), ("locl", "address is")])
def test_another_address_than_the_ray_already_joined_is_refused(joined, address, cause):
    with pytest.raises(NinetyNineError, match=cause):
        match(["random", "greedy"], ray=address)
