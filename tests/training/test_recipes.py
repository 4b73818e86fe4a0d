from pathlib import Path

import pytest

from ninetynine_env import Mix, NinetyNineError, Rules, random_rules
from ninetynine_training import Recipe, load_recipe
from ninetynine_training.recipe import shipped_recipes

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_shipped_recipe_loads_and_survives_being_saved(name):
    recipe = load_recipe(name)
    assert recipe.steps or recipe.seconds
    assert Recipe(**recipe.to_dict()).to_dict() == recipe.to_dict()


def test_the_sample_recipe_opens():
    recipe = load_recipe(ROOT / "tests/samples/recipe-v1.toml")
    assert (recipe.players, recipe.steps, recipe.layers) == ((2, 3), 1_000_000, (32, 32))
    assert recipe.rules == Rules.load("threes-hold")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 0.1", "Did you mean 'learning_rate'"),
        ("gae_lambda = 1.5", "gae_lambda must be a number from 0 to 1"),
        ("entropy = nan", "entropy must be a number"),
        ("games = 2.5", "games must be a whole number"),
        ("steps = true", "steps must be a whole number"),
        ("players = [2, 9]", "players must be a whole number from 2 to 8"),
        ('players = "2 | 9"', "players must be a whole number from 2 to 8"),
        ('players = "2=-1 | 3"', "players: A mix must have weights from 0"),
        ('players = "2=0 | 3=0"', "one above 0"),
        ('opponents = "random |"', "is not a mix"),
        ('opponents = "self | random"', "cannot mix self"),
        ("opponents = 3", "must be a name, a path or an agent"),
        ('rules = "random 9-1"', "the lowest first"),
        ('rules = "random 0-99999999"', "1 to 8,192 seeds"),
        ('rules = "taiwan"\nversion = 0', "cannot describe these games"),
        ("past_plays = 1", "applies only to version 1"),
        ("minibatch = 1000000", "games × rollout"),
        ('algo = "selfply"', "Did you mean 'selfplay'"),
        ('algo = "maskable-ppo"\naverage = 0.5', "average applies only to algo selfplay"),
        ('opponents = ["self", "random"]', "cannot mix self"),
        ('opponents = ["random", "random"]\nplayers = 4', "do not fill a table of 4"),
        ("format = 2", "Upgrade"),
        ('format = "2"', "Upgrade"),
        ("", "has no settings"),
        ('layers = "1,024"', 'is 1,024 one number or two\\? Write 1024 for one, or "1, 24"'),
        ('layers = "512,1,500"', "is 1,500 one number or two"),
        ('critic_layers = "2 048"', "one number or two"),
        ('layers = "16,096"', "one number or two"),
        ('steps = "20.000"', "could be 20 or 20000"),
        ('steps = "1e999999999"', "steps must be a whole number"),
        ('steps = "nan"', "steps must be a whole number"),
        ('steps = "0,100"', "steps must be a whole number"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(NinetyNineError, match=message):
        load_recipe(tmp_path / "bad.toml")


def test_a_recipe_is_read_as_people_write_it(tmp_path):
    text = (
        '\ufeffAlgo = " Maskable PPO"\r\nlearning-rate = "1e-3"\r\nSteps = 2e6\r\nplayers = "3"\r\n'
    )
    (tmp_path / "mine.toml").write_bytes(text.encode())
    expected = Recipe(algo="maskable-ppo", learning_rate=0.001, steps=2_000_000, players=(3,))
    assert load_recipe(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize("typed", ["1000000", "1e6", "1_000_000", "1,000,000", " 1000000 "])
def test_a_count_may_be_typed_in_any_usual_way(typed):
    assert Recipe(steps=typed).steps == 1_000_000


@pytest.mark.parametrize("typed", ["2,3,4", "2, 3, 4", "2 3 4", "[2, 3, 4]"])
def test_a_list_of_numbers_may_be_typed_in_any_usual_way(typed):
    assert Recipe(players=typed).players == (2, 3, 4)


@pytest.mark.parametrize(
    ("typed", "layers"),
    [("128,128", (128, 128)), ("1, 500", (1, 500)), (["1,024"], (1024,)), ("8,256", (8, 256))],
)
def test_layers_that_can_mean_only_one_thing_are_read(typed, layers):
    assert Recipe(layers=typed).layers == layers


def test_a_long_seed_keeps_every_digit():
    assert Recipe(seed="1_234_567_890_123_456_789").seed == 1_234_567_890_123_456_789


def test_an_opponents_path_that_exists_is_taken_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs/a,b").mkdir(parents=True)
    Path("x,y.py").touch()
    assert Recipe(opponents="runs/a,b").opponents == ("runs/a,b",)
    typed = "x,y.py:Sly, runs/a,b ,random"
    assert Recipe(opponents=typed).opponents == ("x,y.py:Sly", "runs/a,b", "random")
    assert Recipe(opponents="runs/a,c").opponents == ("runs/a", "c")


def test_a_recipes_rules_may_be_a_list_of_presets(tmp_path):
    (tmp_path / "mine.toml").write_text('rules = ["threes-hold", "jacks-zero"]')
    assert load_recipe(tmp_path / "mine.toml").rules == Rules.load("threes-hold,jacks-zero")


def test_a_rules_file_is_found_beside_the_recipe(tmp_path):
    (tmp_path / "family.toml").write_text("lives = 5")
    (tmp_path / "mine.toml").write_text('rules = "family.toml"')
    assert load_recipe(tmp_path / "mine.toml").rules.lives == 5


@pytest.mark.parametrize("typed", ["standard=2|random 5-8=4", " Standard = 2 | Random 5 - 8 = 4 "])
def test_a_range_of_generated_rules_shares_its_weight_in_a_mix(typed):
    mix = Recipe(rules=typed).rules
    assert mix.entries == (Rules(), *map(random_rules, range(5, 9)))
    assert mix.weights == (2, 1, 1, 1, 1)


def test_a_mix_from_python_is_saved_in_few_words_and_read_back():
    mix = Mix([*map(random_rules, (3, 4, 5, 9)), "taiwan"], [1, 1, 1, 1, 2])
    saved = Recipe(rules=mix).to_dict()
    assert saved["rules"]["mix"][0] == "random 3-5"
    again = Recipe(**saved).rules
    assert again.entries == tuple(map(Rules.load, mix.entries))
    assert again.weights == mix.weights


def test_a_mix_finds_rules_files_beside_the_recipe(tmp_path):
    (tmp_path / "family.toml").write_text("lives = 5")
    (tmp_path / "mine.toml").write_text('rules = "family.toml=3 | standard"')
    assert [own.lives for own in load_recipe(tmp_path / "mine.toml").rule_sets] == [5, 3]


def test_steps_lift_a_recipes_time_limit_and_seconds_its_steps():
    assert load_recipe("selfplay", steps=10).seconds is None
    assert load_recipe("champion", seconds=10).steps is None


@pytest.mark.parametrize(
    "rules", [["standard", "taiwan"], " Standard, taiwan", (Rules(), Rules.load("taiwan"))]
)
def test_a_list_that_joins_standard_to_a_preset_is_refused_with_how_to_write_a_mix(rules):
    with pytest.raises(NinetyNineError, match=r'write a mix: "[Ss]tandard \| taiwan"'):
        Recipe(rules=rules)


def test_a_mix_saved_with_such_a_list_as_an_entry_still_opens():
    saved = {"mix": ["standard,taiwan", "standard"], "weights": [1, 1]}
    assert Recipe(rules=saved).rule_sets == [Rules.load("taiwan"), Rules()]


def test_a_saved_mix_keeps_the_rules_of_a_file_that_is_then_edited(tmp_path):
    (house := tmp_path / "house.toml").write_text("lives = 5")
    mix = Mix([house, "standard"])
    saved = Recipe(rules=mix).to_dict()
    assert Recipe(**saved).has("rules", mix)
    house.write_text("lives = 1")
    assert Recipe(**saved).rule_sets[0].lives == 5
    assert not Recipe(**saved).has("rules", mix)


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [
        ("selfplay", {"choice_layers": (64, 32)}),
        ("selfplay", {"past_plays": 4}),
        ("maskable-ppo", {"critic_sees_hands": True}),
    ],
)
def test_a_setting_that_would_not_be_used_is_refused_even_at_its_default(recipe, setting):
    with pytest.raises(NinetyNineError, match="applies only to"):
        load_recipe(recipe, **setting)


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_kill_loses_under_a_minute_of_a_shipped_recipe(name):
    assert load_recipe(name).checkpoint_seconds < 60


def test_every_mistake_in_a_recipe_is_told_at_once_even_in_windows_1252(tmp_path):
    path = tmp_path / "ours.toml"
    path.write_bytes("# für Oma\nrules = taiwan\nstepz = 5\ngames = -1\n".encode("cp1252"))
    with pytest.raises(NinetyNineError, match="There are 3 mistakes") as refusal:
        load_recipe(path)
    for words in ('Write rules = "taiwan"', "Did you mean 'steps'", "games must be"):
        assert words in str(refusal.value)


def test_every_mistake_among_flags_or_arguments_is_told_at_once():
    with pytest.raises(NinetyNineError, match="There are 3 mistakes") as refusal:
        load_recipe(games="many", layers="8,0", rules="tiawan")
    for words in ("games must be", "layers must be", "'taiwan'"):
        assert words in str(refusal.value)
