import json

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

from release import record, scenarios, surface


def recorded(read):
    """A case for each name that each release recorded."""
    return [
        pytest.param(release, name, value, id=f"{release} {name}")
        for release in record.RELEASES
        for name, value in read(record.FOLDER / release).items()
    ]


def json_in(name):
    return lambda folder: json.loads((folder / name).read_text())


@pytest.mark.parametrize("release", record.RELEASES)
def test_every_scenario_has_a_recorded_trace(release):
    assert set(record.RELEASES[release]) == set(record.read_traces(record.FOLDER / release))


@pytest.mark.parametrize(("release", "name", "trace"), recorded(record.read_traces))
def test_it_plays_as_the_release_did(release, name, trace):
    assert scenarios.trace_of(record.RELEASES[release][name]) == trace


@pytest.mark.parametrize(("release", "name", "members"), recorded(json_in("names.json")))
def test_a_released_name_keeps_its_members_and_arguments(release, name, members):
    assert list(surface.breaks(name, members)) == []


@pytest.mark.parametrize(("release", "name", "flags"), recorded(json_in("commands.json")))
def test_a_released_command_keeps_its_flags(release, name, flags):
    assert list(surface.argument_breaks(flags, surface.commands()[name])) == []


@pytest.mark.parametrize("release", record.RELEASES)
def test_a_spec_saved_by_a_release_makes_the_same_environments(release):
    spec = EnvSpec.from_json((record.FOLDER / release / "spec.json").read_text())
    for make in gymnasium.make, gymnasium.make_vec:
        saved, fresh = make(spec), make(scenarios.ID, opponents=["hoarder"])
        assert (saved.reset(seed=1)[0] == fresh.reset(seed=1)[0]).all()


@pytest.mark.parametrize(
    ("changed", "allowed"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0: None, True),
        (lambda a=0, b=1, c=2: None, True),
        (lambda a, b=1: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, new=0, b=1, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b=1, *, c=2, new: None, False),
    ],
)
def test_arguments_may_be_added_but_not_removed_moved_or_given_other_defaults(changed, allowed):
    released = surface.arguments(lambda a, b=1, *, c=2: None)
    assert any(surface.argument_breaks(released, surface.arguments(changed))) != allowed
