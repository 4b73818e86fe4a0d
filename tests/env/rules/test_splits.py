import pytest

from ninetynine_env import NinetyNineError, split_rules
from ninetynine_env.rules.splits import mechanics_of


@pytest.mark.parametrize("generation", [1, 2])
def test_no_two_rule_sets_of_a_split_play_alike(generation):
    train, test = split_rules(300, 60, seed=1, generation=generation)
    assert (len(train), len(test), len({*train, *test})) == (300, 60, 360)
    assert split_rules(5, 60, seed=1, generation=generation)[1] == test
    assert split_rules(5, 60, seed=2, generation=generation)[1] != test


def test_named_mechanics_are_kept_for_the_test_side():
    def has_one(rules):
        return any(option.skip or option.play_two for _, option in rules.actions)

    train, test = split_rules(100, 30, 1, 2, only_in_test=["Skip", "play_two"])
    assert not any(map(has_one, train))
    assert all(map(has_one, test))


def test_generation_2_draws_every_mechanic():
    drawn = list(map(mechanics_of, split_rules(300, 0, 1, 2)[0]))
    assert [name for name in drawn[0] if not any(own[name] for own in drawn)] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"only_in_test": ["skipp"]}, "Did you mean 'skip'"),
        ({"only_in_test": ["play two"]}, "generation=2"),
        ({"generation": 3}, "generation"),
        ({"train": 10**6}, "train must be"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(settings, cause):
    with pytest.raises(NinetyNineError, match=cause):
        split_rules(**{"train": 2, "test": 2} | settings)
