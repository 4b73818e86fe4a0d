"""Play through every interface of release 0.1, by public names alone.

`SCENARIOS` maps a name to its play.
"""

import contextlib
import functools
import io
import json
import random
import tempfile
from importlib import metadata
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo

import ninetynine_env
import ninetynine_training
from ninetynine_agents import arena, benchmark, load_agent, match
from ninetynine_env import Batch, Game, NinetyNineError, Replay, Rules, decode_observation
from release.digests import FIELDS, Trace, pick, released_info
from release.opponents import Batched, Stateful, by_view, careless

ID = "ninetynine_env:NinetyNine-v0"
RULES = {
    "standard": "standard",
    "house": "strict-king,plus-minus-ten,threes-skip,floor-zero",
    "nines": "nines-high,threes-hold,jacks-zero",
    "mini": "mini",
    "copies8": Rules(copies=(8,) * 13),
    "short": Rules(max_moves=25),  # most games are truncated
    "thin": Rules(copies=(2,) * 13, hand_size=5, limit=120, lives=2),  # the stock runs out
}
TABLES = [
    *({"players": players} for players in (2, 3, 4)),
    {"players": 3, "rules": "house"},
    {"players": 2, "rules": "nines"},
    {"players": 2, "rules": "mini"},
    {"players": 2, "rules": "copies8"},
    {"players": 4, "rules": "copies8"},
    {"players": 3, "rules": "short"},
    {"players": 4, "rules": "thin"},
]
# `champion` is whichever network is newest, so the first goes by its lasting name.
BOTS = "random", "greedy", "novice", "hoarder", "tactician", "counter", "champion-v1"
OWN = {"function": by_view, "careless": careless, "stateful": Stateful, "batched": Batched}
SEEDS = 7, None, None, 2**64 - 99, None  # a reset without a seed follows from the one before
SCENARIOS = {}


def scenario(interface, *cases, into=SCENARIOS):
    def register(play):
        for case in cases or [{}]:
            name = " ".join([interface, *(f"{key}={value}" for key, value in case.items())])
            into[name] = functools.partial(play, **case)
        return play

    return register


def trace_of(play):
    trace = Trace()
    play(trace)
    return trace.summary()


def run_command(*arguments):
    [entry] = metadata.entry_points(group="console_scripts", name="ninetynine")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        entry.load()(list(arguments))


class Chooser:
    """Picks legal actions, and with `slips` now and then any action at all."""

    def __init__(self, slips=False):
        self.random, self.slips = random.Random(99).random, slips

    def __call__(self, mask):
        legal = np.flatnonzero(mask)
        if not len(legal) or (self.slips and self.random() < 0.08):
            return int(self.random() * len(mask))
        return int(legal[int(self.random() * len(legal))])

    def each(self, masks):
        return np.array([self(mask) for mask in masks])


def agents_of(names):
    sources = [OWN.get(name, name) for name in names.split(",")]
    return [source() if isinstance(source, type) else source for source in sources]


def _stacked(rules):
    deck = [str(card) for card in Rules.load(RULES[rules]).deck]
    return {"first_player": 1, "deck": deck[1::2] + deck[::2]}


def _resets(rules):
    """The seed and options of each reset in turn."""
    seeded = [(seed, None) for seed in SEEDS]
    return [*seeded, (3, {"first_player": 1}), (None, _stacked(rules)), (None, None)]


def _box(space):
    return space.low, space.high


def see_replay(trace, replay):
    record = replay.to_dict()
    keys = "seat", "card", "action", "total", "drew", "illegal", "lost_life"
    moves = [[move.get(key) for key in keys] for hand in record["hands"] for move in hand["moves"]]
    rest = [record[key] for key in ("format", "names", "first_player", "winner", "truncated")]
    trace.see(replays=replay, records=[rest, [hand["dealt"] for hand in record["hands"]], moves])


_SLIPS = [{"players": 3, "on_illegal": mode} for mode in ("lose_life", "random")]


@scenario("game", *TABLES, *_SLIPS)
def _game(trace, players, rules="standard", on_illegal="raise"):
    choose = Chooser(on_illegal != "raise")
    for seed, options in (0, {}), (2**64 - 1, _stacked(rules)):
        game = Game(players, RULES[rules], seed, **options, on_illegal=on_illegal)
        kept = []
        while game.to_play is not None:
            view = game.view(game.to_play)
            kept.append(game.view(len(kept) % players))
            position = pick(game, "to_play legal_actions total direction lives hands")
            trace.see(positions=position, states=game.state())
            game = game.copy() if view.moves == 9 else game
            move = game.play(choose(view.action_mask))
            trace.see(played=move)
            trace.count(moves=1, illegal=move.illegal, reshuffles=move.reshuffled)
        # Read only now, since a view must not follow its game.
        trace.see(views=[*kept, game.view(0)], ends=pick(game, "winner truncated seed num_players"))
        see_replay(trace, game.replay())
    loaded = Replay.from_dict(game.replay().to_dict())
    trace.see(loaded=[pick(each, "total lives hands") for each in loaded.positions()])
    trace.see(rules=pick(game.rules, "actions deck escapes num_actions"))
    trace.see(fields=decode_observation(game.state()))


@scenario(
    "batch",
    *TABLES,
    *(table | {"history": True} for table in TABLES),
    *(table | {"history": True} for table in _SLIPS),
    {"players": 4, "reward": "lives"},
    {"players": 2, "threads": 2},
    {"players": 2, "rules": "short", "autoreset": False},
    {"players": 2, "autoreset": False, "history": True},
)
def _batch(trace, players, rules="standard", **settings):
    batch = Batch(5, players, RULES[rules], 11, **settings)
    choose = Chooser("on_illegal" in settings)
    known = FIELDS["View"]
    if not settings.get("history"):
        known = known.replace("history last_hand", "")
    for turn in range(60 * players):
        if turn == 10:
            batch.reset([1, 3])
            batch.reset([0], seeds=[2**64 - 1])
        observations, masks = batch.observe()
        trace.see(observations=observations, masks=[masks, batch.action_masks()])
        trace.see(positions=pick(batch, "to_play lives seeds"), states=batch.state())
        active = (batch.to_play >= 0) & (np.arange(5) != turn % 20)
        actions = choose.each(masks) if turn % 2 else batch.random_actions()
        step = batch.step(actions, None if active.all() else active)
        trace.see(steps=step)
        trace.count(ended=step.terminated, truncated=step.truncated, illegal=step.illegal)
        if turn % 7 == 0:
            views = batch.view(turn % 5), batch.view(2, 1)
            trace.see(views=[pick(view, known) for view in views])
    if settings.get("history"):
        see_replay(trace, batch.replay(4))
    batch.reset()
    trace.see(observations=batch.observe(indices=[4, 0]), positions=batch.seeds)


_MANY_AGENTS = *TABLES, *_SLIPS, {"players": 4, "reward": "lives"}


def see_table(trace, env):
    trace.see(views=[env.view(agent) for agent in env.possible_agents], states=env.state())


@scenario("aec", *_MANY_AGENTS)
def _aec(trace, players, rules="standard", **settings):
    env = ninetynine_env.env(players, RULES[rules], **settings)
    choose, space = Chooser("on_illegal" in settings), env.observation_space("player_0")
    trace.see(spaces=[*map(_box, (space["observation"], space["action_mask"], env.state_space))])
    for number, (seed, options) in enumerate(_resets(rules)):
        env.reset(seed=seed, options=options)
        for turn, agent in enumerate(env.agent_iter(10**6 if number < 2 else 8)):
            seen, reward, terminated, truncated, info = env.last()
            trace.see(observations=seen["observation"], masks=seen["action_mask"])
            trace.see(agents=[agent, env.agents], rewards=[reward, env.rewards])
            trace.see(flags=[terminated, truncated], infos=released_info(info))
            trace.count(steps=1, truncated=truncated, illegal=info["illegal"])
            if turn % 20 == 7:
                see_table(trace, env)
                trace.see(observations=env.observe("player_1"))
            env.step(None if terminated or truncated else choose(seen["action_mask"]))
        see_replay(trace, env.replay())


@scenario("parallel", *_MANY_AGENTS)
def _parallel(trace, players, rules="standard", **settings):
    env = ninetynine_env.parallel_env(players, RULES[rules], **settings)
    choose = Chooser("on_illegal" in settings)
    for number, (seed, options) in enumerate(_resets(rules)):
        seen, infos = env.reset(seed=seed, options=options)
        for turn in range(10**6 if number < 2 else 8):
            trace.see(observations={agent: own["observation"] for agent, own in seen.items()})
            masks = {agent: own["action_mask"] for agent, own in seen.items()}
            trace.see(masks=masks, infos={key: released_info(own) for key, own in infos.items()})
            if turn % 20 == 7:
                see_table(trace, env)
            if not env.agents:
                break
            seen, rewards, *flags, infos = env.step({key: choose(masks[key]) for key in masks})
            trace.see(rewards=rewards, flags=flags, agents=env.agents)
            trace.count(steps=1, truncated=any(flags[1].values()))
        see_replay(trace, env.replay())


@scenario("pettingzoo.make", {"kind": "aec"}, {"kind": "parallel"})
def _registered(trace, kind):
    env = pettingzoo.make(kind, "ninetynine/ninetynine-v0", num_players=3)
    env.reset(seed=5)
    see_table(trace, env.unwrapped)


_LEARNERS = [
    *({"opponents": name} for name in (*BOTS, *OWN)),
    {"opponents": "tactician,hoarder"},
    {"opponents": "random,random,random"},
    {"opponents": "champion-v1,counter,tactician", "reward": "lives"},
    {"opponents": "stateful,batched,function"},
    {"opponents": "novice,tactician", "rules": "house"},
    {"opponents": "counter", "rules": "nines"},
    {"opponents": "random", "rules": "mini"},
    {"opponents": "tactician", "rules": "copies8"},
    {"opponents": "counter,stateful,random", "rules": "copies8"},
    {"opponents": "tactician,random", "rules": "short"},
    {"opponents": "hoarder,greedy,random", "rules": "thin"},
    {"opponents": "tactician", "episode": "hand"},
    {"opponents": "careless,stateful,random", "episode": "hand"},
    {"opponents": "tactician,random", "on_illegal": "lose_life"},
    {"opponents": "tactician,random", "on_illegal": "random"},
    {"opponents": "careless", "on_illegal": "raise"},
]
_FEWER_LEARNERS = [_LEARNERS[4], *_LEARNERS[11:]]


def _chooser(settings):
    return Chooser(settings.get("on_illegal", "raise") != "raise")


@scenario("gymnasium", *_LEARNERS)
def _single(trace, opponents, rules="standard", **settings):
    env = gymnasium.make(ID, opponents=agents_of(opponents), rules=RULES[rules], **settings)
    choose, inner = _chooser(settings), env.unwrapped
    trace.see(spaces=[_box(env.observation_space), int(env.action_space.n)])
    for number, (seed, options) in enumerate(_resets(rules)):
        observation, info = env.reset(seed=seed, options=options)
        flags = [False]
        for turn in range(10**6 if number in (0, 1, 3) else 5):
            trace.see(observations=observation, masks=inner.action_masks())
            trace.see(infos=released_info(info))
            if turn % 10 == 4 or any(flags):
                trace.see(views=inner.view())
            if any(flags):
                break
            observation, reward, *flags, info = env.step(choose(info["action_mask"]))
            trace.see(rewards=reward, flags=flags)
            trace.count(steps=1, won=info["won"], truncated=flags[1], illegal=info["illegal"])
        trace.see(seeds=inner.np_random_seed)
        see_replay(trace, inner.replay())


@scenario(
    "vector",
    *({"mode": "NextStep"} | case for case in _LEARNERS),
    *({"mode": mode} | case for mode in ("SameStep", "Disabled") for case in _FEWER_LEARNERS),
)
def _vector(trace, mode, opponents, rules="standard", **settings):
    env = gymnasium.make_vec(
        ID, 3, opponents=agents_of(opponents), rules=RULES[rules], autoreset_mode=mode, **settings
    )
    choose = _chooser(settings)

    def see(observations, infos):
        trace.see(observations=observations, masks=env.action_masks(), infos=released_info(infos))

    resets = (7, None), (None, None), ([5, None, 2**64 - 1], None), (None, _stacked(rules))
    for number, (seed, options) in enumerate(resets):
        see(*env.reset(seed=seed, options=options))
        for _ in range(4 if number else 75):
            observations, rewards, *flags, infos = env.step(choose.each(env.action_masks()))
            see(observations, infos)
            trace.see(rewards=rewards, flags=flags)
            trace.count(ended=flags[0], truncated=flags[1], illegal=infos["illegal"])
            if mode == "Disabled" and (ended := flags[0] | flags[1]).any():
                observations, infos = env.reset(options={"reset_mask": ended})
                infos["action_mask"][~infos["_action_mask"]] = 0  # those rows were not defined
                see(observations, infos)


@scenario("sb3", *_FEWER_LEARNERS)
def _sb3(trace, opponents, rules="standard", **settings):
    env = ninetynine_training.make_sb3_env(3, agents_of(opponents), 7, RULES[rules], **settings)
    choose = _chooser(settings)
    for number in range(4):
        if number == 2:
            trace.see(seeds=list(env.seed(21)))
        if number == 3:
            env.set_options([{}, _stacked(rules), {"first_player": 0}])
        trace.see(observations=env.reset())
        for _ in range(4 if number else 75):
            masks = env.env_method("action_masks")
            trace.see(masks=masks, reset_infos=list(map(released_info, env.reset_infos)))
            observations, rewards, dones, infos = env.step(choose.each(masks))
            trace.see(observations=observations, rewards=rewards, flags=dones)
            trace.see(infos=list(map(released_info, infos)))
            trace.count(ended=dones)


@scenario("openspiel", *TABLES[:8])
def _openspiel(trace, players, rules="standard"):
    import pyspiel

    import ninetynine_env.openspiel  # noqa: F401
    from ninetynine_agents.openspiel import AgentPolicy

    with tempfile.TemporaryDirectory() as folder:
        source = RULES[rules]
        if rules == "copies8":
            source = str(Path(folder, "rules.toml"))
            Path(source).write_text("copies = 8\n")
        game = pyspiel.load_game("python_ninetynine", {"players": players, "rules": source})
        policies = [AgentPolicy(game, agent) for agent in ("novice", "tactician", by_view)]
        state, draw = game.new_initial_state(), random.Random(99).random
        sizes = game.num_distinct_actions(), game.max_chance_outcomes(), game.max_game_length()
        trace.see(sizes=[sizes, game.min_utility(), game.observation_tensor_shape()])
        while not state.is_terminal():
            seat, legal = state.current_player(), state.legal_actions()
            if state.is_chance_node():
                trace.see(chances=[(what, f"{odds:.9f}") for what, odds in state.chance_outcomes()])
            else:
                # What follows a semicolon was added after the first release.
                observed = state.observation_string(seat).partition(";")[0]
                texts = state.information_state_string(seat), observed
                trace.see(observations=state.observation_tensor(seat), texts=texts)
                trace.see(policies=[policy.action_probabilities(state) for policy in policies])
            action = legal[int(draw() * len(legal))]
            trace.see(actions=[int(seat), legal, state.action_to_string(seat, action)])
            trace.count(steps=1)
            state.apply_action(action)
        trace.see(rewards=state.returns(), texts=str(state))


@scenario("load_agent", *({"name": name} for name in (*BOTS, "easy", "hard")))
def _loaded(trace, name):
    agent, game = load_agent(name, seed=3), Game(3, seed=3)
    while game.to_play is not None:
        trace.see(played=game.play(agent.act(game.view(game.to_play))))
        trace.count(moves=1)
    batch = Batch(16, seed=3)
    for _ in range(30):
        actions = agent.act_batch(*batch.observe())
        trace.see(actions=actions)
        batch.step(actions)


_RESULT = "seed rules games truncated partial"
_ENTRANT = "name games wins win_rate mean_place lives_lost illegal_moves policy_hash"


@scenario(
    "match",
    *({"agents": f"{name},tactician"} for name in (*BOTS, *OWN)),
    {"agents": "random,hoarder,champion-v1"},
    {"agents": "stateful,batched,function,random"},
    {"agents": "counter,novice,function", "rules": "house"},
    {"agents": "counter,tactician", "rules": "copies8"},
    {"agents": "random,greedy,stateful,tactician", "rules": "copies8"},
    {"agents": "random,tactician", "rules": "short"},
    {"agents": "random,tactician", "games": 20_000},  # more than one shard
)
def _match(trace, agents, rules="standard", games=24):
    result = match(agents_of(agents), games, 5, RULES[rules])
    trace.count(games=result.games, truncated=result.truncated)
    trace.count(**{f"wins{place}": own.wins for place, own in enumerate(result.entrants)})
    trace.see(result=pick(result, f"{_RESULT} deals orders"))
    trace.see(entrants=[pick(entrant, _ENTRANT) for entrant in result.entrants])


@scenario("match save_games")
def _saved_games(trace):
    with tempfile.TemporaryDirectory() as folder:
        agents = ["random", "tactician"]
        result = match(agents, 40, 5, save_games=folder, keep=3, losses_of="tactician")
        trace.count(saved=result.saved_games)
        for path in sorted(Path(folder).glob("*.json")):
            trace.see(files=path.name)
            see_replay(trace, Replay.load(path))


@scenario(
    "arena",
    *({"agents": "tactician,greedy,counter,novice", "players": count} for count in (2, 3, 4)),
    {"agents": "function,batched", "players": 2, "rules": "house"},
    {"agents": "tactician,hoarder", "players": 3, "rules": "copies8"},
)
def _arena(trace, agents, players, rules="standard"):
    result = arena(agents_of(agents), players, 24, 5, RULES[rules])
    trace.count(games=result.games)
    trace.count(**{f"wins{place}": own.wins for place, own in enumerate(result.entrants)})
    trace.see(result=pick(result, f"{_RESULT} players tables games_per_table"))
    trace.see(entrants=[pick(own, "name games wins illegal_moves") for own in result.entrants])
    trace.see(meetings=sorted(pick(pair, "name opponent games") for pair in result.head_to_head))


@scenario(
    "benchmark", {"agent": "counter"}, {"agent": "champion-v1"}, {"agent": "batched", "seed": 5}
)
def _benchmark(trace, agent, seed=None):
    result = benchmark(*agents_of(agent), 24, seed)
    trace.count(games=result.games, wins=[table.wins for table in result.tables])
    trace.see(result=pick(result, f"{_RESULT} suite name games_per_table policy_hash"))
    trace.see(tables=[pick(table, f"{_ENTRANT} opponent players") for table in result.tables])


@scenario("command", {"name": "match"}, {"name": "arena"}, {"name": "benchmark"})
def _command(trace, name):
    agents = ["novice"] if name == "benchmark" else ["novice", "tactician"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.json")
        run_command(name, *agents, "--games", "24", "--seed", "5", "--json", str(path))
        record = json.loads(path.read_text())
    rows = record["tables" if name == "benchmark" else "entrants"]
    trace.count(games=record["games"])
    trace.see(format=record["format"], rows=[[row["name"], row["wins"]] for row in rows])


@scenario("illegal action raises")
def _refusals(trace):
    game, batch, aec = Game(seed=1), Batch(1, seed=1, history=True), ninetynine_env.env()
    single = gymnasium.make(ID, on_illegal="raise").unwrapped
    aec.reset(seed=1)
    single.reset(seed=1)
    for name, play, look in [
        ("game", game.play, lambda: game.view(game.to_play)),
        ("batch", lambda action: batch.step([action]), lambda: batch.view(0)),
        ("aec", aec.step, lambda: aec.view(aec.agent_selection)),
        ("gymnasium", single.step, single.view),
    ]:
        for action in int(look().action_mask.argmin()), -1, 14:
            try:
                play(action)
            except NinetyNineError:
                trace.count(**{name: 1})
            trace.see(views=look())


@scenario("unseeded")
def _unseeded(trace):
    """With no seed at all the deals differ from run to run, but these counts do not."""
    game, batch = Game(4), Batch(8, 4)
    trace.count(game_seed_replays=Game(4, seed=game.seed).hands == game.hands)
    for index, seed in enumerate(batch.seeds.tolist()):
        trace.count(batch_seeds_replay=Game(4, seed=seed).hands[0] == batch.view(index, 0).hand)
    trace.count(games_differ=Game().seed != game.seed)
    trace.count(batches_differ=Batch(1).seeds[0] != batch.seeds[0])
    for contest in match, arena:
        first = contest(["random", "novice"], games=24)
        again = contest(["random", "novice"], games=24, seed=first.seed)
        wins = [[own.wins for own in result.entrants] for result in (first, again)]
        trace.count(result_seeds_replay=wins[0] == wins[1])

    def deal(make):
        env = make()
        env.reset()
        return env.unwrapped.replay().hands[0].dealt

    for make in (
        lambda: ninetynine_env.env(4),
        lambda: ninetynine_env.parallel_env(4),
        lambda: gymnasium.make(ID, opponents=["random"] * 3),
    ):
        trace.count(environments_differ=deal(make) != deal(make))
    first, second = (gymnasium.make_vec(ID, 16).reset()[0] for _ in range(2))
    trace.count(vectors_differ=(first != second).any())
