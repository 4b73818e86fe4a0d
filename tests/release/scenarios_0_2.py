"""Play through what release 0.2 added, and open every file that it saved."""

import contextlib
import functools
import io
import json
import os
import random
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

import ninetynine_env
import ninetynine_training
from ninetynine_agents import arena, benchmark, load_agent, load_policy, match
from ninetynine_env import Batch, Game, Mix, Replay, Snapshot, random_rules
from release import scenarios
from release.digests import pick, released_info
from release.scenarios import Chooser, agents_of, run_command, see_replay, see_table

ID = "ninetynine_env:NinetyNine-v1"
SAMPLES = Path(__file__).parents[1] / "samples" / "release-0.2"
SCENARIOS = {}
scenario = functools.partial(scenarios.scenario, into=SCENARIOS)

TABLES = [
    {"players": 2, "rules": "standard"},
    {"players": 8, "rules": "standard"},
    {"players": 3, "rules": "taiwan"},
    {"players": 7, "rules": "taiwan"},
    {"players": 5, "rules": "two-decks,jokers,spade-king"},
    {"players": 4, "rules": "play-on,rotating-lead"},
    {"players": 3, "rules": "ninety-eight"},
    {"players": 2, "rules": "mini"},
    {"players": 4, "rules": "thin"},
    *({"players": 2 + seed % 4, "rules": seed} for seed in range(6)),
]
_MOVE = "lost_lives gone_out shown target hand_ended"
_ENTRANT = "games wins win_rate mean_place lives_lost illegal_moves observation_version"


def _rules(name):
    if name == "mix":
        return Mix(["standard", "taiwan", "play-on,jokers", random_rules(1)], weights=[1, 2, 1, 3])
    return random_rules(name) if isinstance(name, int) else scenarios.RULES.get(name, name)


def _players(players):
    return Mix({2: 2, 3: 1, 6: 1}) if players == "mix" else players


def _opponents(names):
    return [Mix(agents_of(own.replace("+", ","))) for own in names.split(",")]


def _see_view(trace, view):
    targets = [play.target for play in view.history]
    ended = view.last_hand.losses if view.last_hand else None
    trace.see(views=view, added=[pick(view, "in_hand losses pile"), targets, ended])


def _see_batch(trace, batch, steps):
    for turn in range(steps):
        trace.see(observations=batch.observe(), states=batch.state())
        trace.see(positions=pick(batch, "to_play lives seeds table_sizes drawn_rules"))
        step = batch.step(batch.random_actions())
        trace.see(steps=[step, pick(step, "hand_ended lost_lives gone_out")])
        trace.count(ended=step.terminated, hands_ended=step.hand_ended)
        if turn % 9 == 0:
            trace.see(hands=batch.view(turn % len(batch)).hand)


@scenario("random_rules")
def _generated(trace):
    for seed in range(300):
        trace.see(rules=json.dumps(random_rules(seed).to_dict(), sort_keys=True))


@scenario("game", *TABLES)
def _game(trace, players, rules):
    game = Game(players, _rules(rules), 3, version=1, on_illegal="lose_life")
    choose = Chooser(slips=True)
    while game.to_play is not None and (view := game.view(game.to_play)).moves < 250:
        if view.moves % 5 == 0:
            _see_view(trace, game.view(view.moves % players))
        trace.see(observations=view.observation, states=game.state())
        move = game.play(choose(view.action_mask))
        trace.see(played=[move, pick(move, _MOVE)])
        trace.count(moves=1, lost=len(move.lost_lives), reshuffles=move.reshuffled)
    see_replay(trace, game.replay())
    names = [game.rules.action_name(action) for action in range(game.rules.num_actions)]
    trace.see(names=names, fields=ninetynine_env.decode_observation(game.state(), version=1))


@scenario(
    "batch",
    *TABLES,
    {"players": 4, "rules": "play-on", "reward": "lives"},
    {"players": 3, "rules": "mix"},
    {"players": "mix", "rules": "standard"},
    {"players": "mix", "rules": "mix", "reward": "lives"},
)
def _batch(trace, players, rules, **settings):
    batch = Batch(6, _players(players), _rules(rules), 11, version=1, history=True, **settings)
    _see_batch(trace, batch, 150)
    trace.see(history=batch.history(last=12))
    _see_view(trace, batch.view(5, 1))
    saved = batch.snapshot([1, 2])
    _see_batch(trace, batch, 5)
    batch.restore(saved, [0, 4])
    _see_batch(trace, batch, 20)
    see_replay(trace, batch.replay(0))


@scenario("batch with a mix that changes")
def _changing(trace):
    family = Mix(["taiwan", "mini"])
    batch = Batch(8, 2, family, 5, version=1)
    _see_batch(trace, batch, 30)
    family.add("nines-high", weight=3)
    _see_batch(trace, batch, 120)
    family.weights = [0, 1, 0]
    _see_batch(trace, batch, 120)


@scenario("from_position")
def _position(trace):
    hands = [["KS", "7H", "AD"], ["2C", "9S", "QH"], ["4C", "JS", "3H"]]
    game = Game.from_position(
        hands=hands, total=85, lives=(1, 2, 3), to_play=1, seed=1, pile=["5H"]
    )
    trace.see(states=game.state(), views=game.view(1))
    worlds = Batch.from_view(game.view(1), 20, seed=1)
    trace.see(observations=worlds.observe())


@scenario("aec", *TABLES[1:6], {"players": 3, "rules": "mix", "mask_in": "info"})
def _aec(trace, players, rules, **settings):
    env = ninetynine_env.env(players, _rules(rules), "lives", version=1, **settings)
    choose = Chooser()
    for seed in 7, None, None:
        env.reset(seed=seed)
        for agent in env.agent_iter(150):
            seen, reward, terminated, truncated, info = env.last()
            trace.see(observations=seen, rewards=[agent, reward], flags=[terminated, truncated])
            trace.see(infos=[released_info(info), info.get("rules")])
            trace.count(steps=1)
            mask = info["action_mask"] if settings else seen["action_mask"]
            env.step(None if terminated or truncated else choose(mask))
        see_table(trace, env)


@scenario("parallel", TABLES[3], {"players": 3, "rules": "mix"})
def _parallel(trace, players, rules):
    env, choose = ninetynine_env.parallel_env(players, _rules(rules), version=1), Chooser()
    seen, _ = env.reset(seed=7)
    for _ in range(200):
        if not env.agents:
            seen, _ = env.reset()
        actions = {agent: choose(own["action_mask"]) for agent, own in seen.items()}
        seen, rewards, *flags, _ = env.step(actions)
        trace.see(observations=seen, rewards=rewards, flags=flags)


_LEARNERS = [
    *({"opponents": name, "players": 5, "rules": "taiwan"} for name in scenarios.BOTS[:6]),
    {"opponents": "counter-v1", "players": 3, "rules": 3},
    {"opponents": "generalist-v1", "players": 4, "rules": "play-on,jokers"},
    {"opponents": "champion-v1,stateful", "players": 3, "rules": "standard"},
    {"opponents": "counter-v1+tactician+function", "players": "mix", "rules": "mix"},
    {"opponents": "generalist-v1+hoarder", "players": "mix", "rules": "mix", "episode": "hand"},
]


def _drawn(info):
    return [released_info(info), *map(info.get, ("opponents", "rules", "num_players"))]


def _table(opponents, players, rules):
    return {
        "opponents": _opponents(opponents),
        "num_players": _players(players),
        "rules": _rules(rules),
    }


def _see_learner(trace, env, steps):
    choose = Chooser()
    observation, info = env.reset(seed=7)
    for _ in range(steps):
        trace.see(observations=observation, infos=_drawn(info))
        observation, reward, *flags, info = env.step(choose(info["action_mask"]))
        trace.see(rewards=reward, flags=flags)
        trace.count(ended=any(flags))
        if any(flags):
            observation, info = env.reset()


@scenario("gymnasium", *_LEARNERS)
def _single(trace, opponents, players, rules, **settings):
    _see_learner(trace, gymnasium.make(ID, **_table(opponents, players, rules), **settings), 100)


@scenario("vector", *_LEARNERS[-4:], _LEARNERS[4] | {"max_episode_steps": 9})
def _vector(trace, opponents, players, rules, **settings):
    env = gymnasium.make_vec(ID, 4, **_table(opponents, players, rules), **settings)
    choose = Chooser()
    observations, infos = env.reset(seed=7)
    for _ in range(80):
        trace.see(observations=observations, infos=_drawn(infos))
        observations, rewards, *flags, infos = env.step(choose.each(infos["action_mask"]))
        trace.see(rewards=rewards, flags=flags)
        trace.count(ended=flags[0], truncated=flags[1])


@scenario("sb3", *_LEARNERS[-2:])
def _sb3(trace, opponents, players, rules, **settings):
    table, choose = _table(opponents, players, rules), Chooser()
    env = ninetynine_training.make_sb3_env(3, seed=7, version=1, **table, **settings)
    trace.see(observations=env.reset())
    for _ in range(80):
        observations, rewards, dones, infos = env.step(choose.each(env.env_method("action_masks")))
        trace.see(observations=observations, rewards=rewards, infos=list(map(_drawn, infos)))
        trace.count(ended=dones)


@scenario("openspiel", TABLES[2], TABLES[4], TABLES[5])
def _openspiel(trace, players, rules):
    import pyspiel

    import ninetynine_env.openspiel  # noqa: F401

    game = pyspiel.load_game("python_ninetynine", {"players": players, "rules": rules})
    state, draw = game.new_initial_state(), random.Random(99).random
    for _ in range(300):
        seat, legal = state.current_player(), state.legal_actions()
        if state.is_terminal():
            break
        if state.is_chance_node():
            trace.see(chances=[(what, f"{odds:.9f}") for what, odds in state.chance_outcomes()])
        else:
            texts = state.information_state_string(seat), state.observation_string(seat)
            trace.see(observations=state.observation_tensor(seat), texts=texts)
        action = legal[int(draw() * len(legal))]
        trace.see(actions=[int(seat), legal, state.action_to_string(seat, action)])
        state.apply_action(action)


def _see_result(trace, result):
    rows = result.tables if hasattr(result, "suite") else result.entrants
    trace.count(games=result.games, wins=[row.wins for row in rows])
    trace.see(rows=[pick(row, "games wins illegal_moves") for row in rows])


@scenario(
    "match",
    {"agents": "generalist-v1,counter-v1", "rules": "taiwan"},
    {"agents": "generalist-v1,champion-v1", "rules": "standard"},
    {"agents": "counter-v1,tactician,hoarder,greedy,novice", "rules": "taiwan"},
    {"agents": "counter-v1,random,random,random,random,random,random,random", "rules": "play-on"},
    *({"agents": "counter-v1,tactician,hoarder", "rules": seed} for seed in range(4)),
)
def _match(trace, agents, rules):
    result = match(agents_of(agents), 24, 5, _rules(rules))
    _see_result(trace, result)
    trace.see(entrants=[pick(entrant, _ENTRANT) for entrant in result.entrants])


@scenario("arena")
def _arena(trace):
    _see_result(trace, arena(["counter-v1", "tactician", "novice"], 6, 24, 5, "taiwan"))


@scenario("benchmark", {"agent": "tactician"}, {"agent": "generalist-v1"})
def _benchmark(trace, agent):
    _see_result(trace, benchmark(agent, 24, suite=2))


# Each of the rest opens samples, and sees all that they hold or plays on from them.

SAVED_BATCHES = {
    "plain": {"num_players": 3},
    "play-on": {"num_players": 5, "rules": "play-on,two-decks,jokers", "history": True},
    "mix": {"num_players": _players("mix"), "rules": _rules("mix"), "history": True, "version": 1},
}


@contextlib.contextmanager
def _copy_of(name):
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(SAMPLES / name, Path(folder, name))


@scenario("open replay", {"name": "taiwan"}, {"name": "play-on"})
def _open_replay(trace, name):
    replay = Replay.load(SAMPLES / f"replay-{name}.json")
    see_replay(trace, replay)
    trace.see(added=[pick(move, _MOVE) for move in replay.moves])


@scenario(
    "open snapshot",
    *({"name": f"{name}.safetensors"} for name in SAVED_BATCHES),
    {"name": "mix.npz"},
)
def _open_snapshot(trace, name):
    path, settings = SAMPLES / f"snapshot-{name}", SAVED_BATCHES[name.split(".")[0]]
    batch = Batch(4, seed=2, **settings)
    if path.suffix == ".npz":
        batch.restore(Snapshot.from_arrays(np.load(path)))
    else:
        batch.restore(Snapshot.from_bytes(path.read_bytes()))
    if settings.get("history"):
        _see_view(trace, batch.view(1))
        see_replay(trace, batch.replay(2))
    _see_batch(trace, batch, 100)


@scenario("open spec")
def _open_spec(trace):
    spec = EnvSpec.from_json((SAMPLES / "spec-mix.json").read_text())
    _see_learner(trace, gymnasium.make(spec), 50)


@scenario("open result", {"name": "match"}, {"name": "arena"})
def _open_result(trace, name):
    contest, agents = {"match": match, "arena": arena}[name], ["tactician", "novice"]
    partial = SAMPLES / f"{name}-partial.json"
    _see_result(trace, contest(agents, games=10_000, rules="jokers", resume=partial))


@scenario("finished results keep their keys")
def _finished_results(trace):
    """Only users' own programs read these."""
    agents = ["tactician", "novice"]
    for name, result in [
        ("match", match(agents, 24, 1, "taiwan")),
        ("arena", arena([*agents, "counter"], 5, 24, 1)),
        ("benchmark", benchmark("tactician", 24, 1, suite=2)),
    ]:
        old, new = json.loads((SAMPLES / f"{name}.json").read_text()), result.to_dict()
        rows = "tables" if name == "benchmark" else "entrants"
        trace.count(
            lost=len(old.keys() - new.keys()) + len(old[rows][0].keys() - new[rows][0].keys())
        )
        trace.count(equal=[row["wins"] for row in old[rows]] == [row["wins"] for row in new[rows]])


@scenario(
    "open agent",
    *({"name": f"run-{run}/policy.safetensors"} for run in ("selfplay", "mix", "maskable-ppo")),
    *({"name": name} for name in ("run-maskable-ppo/model.zip", "agent.onnx", "exploit")),
)
def _open_agent(trace, name):
    agent, game = load_agent(str(SAMPLES / name), seed=3), Game(2, seed=3)
    while game.to_play is not None:
        trace.see(played=game.play(agent.act(game.view(game.to_play))))
        trace.count(moves=1)
    if name.endswith(".safetensors"):
        trace.see(digest=load_policy(SAMPLES / name).digest)


@scenario("open run", {"name": "selfplay"}, {"name": "mix"}, {"name": "maskable-ppo"})
def _open_run(trace, name):
    """Weights depend on the machine, so it counts steps, and sees the earlier measurements."""
    with _copy_of(f"run-{name}") as folder:
        run = ninetynine_training.resume(folder, steps=512)
    trace.count(steps=run.steps)
    trace.see(curve=pick(run.curve[0], "steps win_rate"))


@scenario("open seeds")
def _open_seeds(trace):
    with _copy_of("seeds") as folder:
        result = ninetynine_training.resume_seeds(folder)
    trace.count(steps=[run.steps for run in result.runs])
    trace.see(final=f"{result.final.win_rate:.6f}")


@scenario("open lookahead")
def _open_lookahead(trace):
    with _copy_of("lookahead") as folder:
        look = {"method": "lookahead", "resume": True}
        result = ninetynine_training.exploit("tactician", folder, games=12, **look)
    trace.count(games=result.exploiter.games)
    trace.see(rules=result.rules)


@scenario("open data folder")
def _open_data_folder(trace):
    with (
        _copy_of("data-folder") as folder,
        mock.patch.dict(os.environ, NINETYNINE_DATA_DIR=str(folder)),
        mock.patch("sys.stdin", io.StringIO()),
    ):
        run_command("stats")
        run_command("play", "--resume", "--plain")
        trace.see(files=sorted(str(path.relative_to(folder)) for path in folder.glob("*/*.json")))
        for path in sorted(folder.glob("games/*.json")):
            see_replay(trace, Replay.load(path))
        for path in folder.glob("saves/*.json"):
            trace.see(saved=json.loads(path.read_text())["plays"])
