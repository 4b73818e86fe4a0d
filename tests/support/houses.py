"""House rules made up from a seed, for the referee and for the engine alike."""

import random
from dataclasses import replace

from ninetynine_env import NinetyNineError, Option, Rules
from support.referee import RANKS, SUITS, Effect, House, rank_of


def rules_of(house):
    def options(effects):
        return tuple(Option(**vars(effect)) for effect in effects)

    def said(costs):
        words = "lose {}", "others lose {}", "end hand"
        return {
            total: ", ".join(own.format(n) for own, n in zip(words, cost, strict=True) if n)
            for total, cost in costs.items()
        }

    split = {key.split()[-1].rstrip("SHDC") for key in house.effects if key not in RANKS}
    return Rules(
        limit=house.limit,
        hand_size=house.hand_size,
        lives=house.lives,
        floor=house.floor,
        max_moves=house.most_moves,
        **(
            {"own_deck": [(name, n, options(house.effects[name])) for name, n in house.own.items()]}
            if house.own
            else {
                "copies": tuple(house.copies[rank] for rank in RANKS),
                "options": tuple(options(house.effects[rank]) for rank in RANKS),
                "jokers": house.jokers,
                "cards": {
                    card: options(house.effects_of(card))
                    for card in house.deck()
                    if rank_of(card) in split
                },
            }
        ),
        landing=said(house.landing),
        passing=said(house.passing),
        start=house.start,
        stuck_costs=house.stuck_costs,
        dead_hand="exchange" if house.exchange else "stuck",
        when_stuck="play_on" if house.play_on else "deal",
        lead="rotate" if house.rotate else "loser",
    )


def house_like(rules):
    """The referee's copy of any rules."""
    written = (*zip(RANKS, rules.options, strict=True), *rules.cards)
    written += tuple((name, own) for name, _, own in rules.own_deck)
    return House(
        effects={str(key): [Effect(**vars(option)) for option in own] for key, own in written},
        copies=dict(zip(RANKS, rules.copies, strict=True)),
        limit=rules.limit,
        hand_size=rules.hand_size,
        lives=rules.lives,
        floor=rules.floor,
        most_moves=rules.max_moves,
        jokers=rules.jokers,
        play_on=rules.when_stuck == "play_on",
        rotate=rules.lead == "rotate",
        own={name: copies for name, copies, _ in rules.own_deck},
        landing=dict(rules.landing),
        passing=dict(rules.passing),
        start=rules.start,
        stuck_costs=rules.stuck_costs,
        exchange=rules.dead_hand == "exchange",
    )


def any_house(seed):
    """Rules that may or may not work. They reach every size limit but the most moves."""
    chance = random.Random(seed)
    limit = chance.choice([1, 5, 21, 50, 99, 99, 250, 9_999])
    reach = min(200, max(2, limit // chance.choice([1, 3, 8])))

    def effect():
        to_limit = chance.random() < 0.12
        return Effect(
            add=0 if to_limit else chance.randint(-reach // 3, reach),
            to_limit=to_limit,
            reverse=chance.random() < 0.2,
            skip=chance.random() < 0.2,
            barred_at_limit=chance.random() < 0.2,
        )

    options = chance.choice([[1], [1, 1, 2], [1, 2, 3, 4], [4]])
    copies = chance.choice([[0, 0, 1, 2], [1], [0, 1, 4, 8], [4], [8]])
    return House(
        effects={
            rank: list(dict.fromkeys(effect() for _ in range(chance.choice(options))))
            for rank in RANKS
        },
        copies={rank: chance.choice(copies) for rank in RANKS},
        limit=limit,
        hand_size=chance.choice([1, 1, 2, 2, 3, 3, 5, 8]),
        lives=chance.choice([1, 2, 3, 99]),
        floor=chance.choice([None, None, 0, -7]),
        most_moves=chance.choice([1, 7, 40, 120]),
    )


def any_wider_house(seed):
    """`any_house` with jokers, suits, `set`, `choose` and either procedure."""
    house, chance = any_house(seed), random.Random(f"wider {seed}")
    lowest = -house.limit if house.floor is None else house.floor
    sets, chooses = chance.choice([0, 0.1, 0.3]), chance.choice([0, 0.05, 0.2])

    def widened(effect):
        if chance.random() < sets:
            total = chance.choice([0, lowest, house.limit - 1, chance.randrange(house.limit)])
            effect = replace(effect, add=0, to_limit=False, set_to=total)
        if chance.random() < chooses:
            effect = replace(effect, choose=True, skip=False, reverse=False)
        return effect

    keys = list(RANKS)
    for rank in chance.sample(RANKS, chance.choice([0, 1, 3, 6])):
        parts = [f"red {rank}", f"black {rank}", *(rank + suit for suit in SUITS)]
        keys += chance.sample(parts, chance.randint(1, 3))
    house.jokers = chance.choice([0, 0, 1, 2, 4])
    keys += ["joker"] * (house.jokers and chance.random() < 0.7)
    plain = list(house.effects.values())
    house.effects = {key: list(dict.fromkeys(map(widened, chance.choice(plain)))) for key in keys}
    house.play_on, house.rotate = chance.random() < 0.6, chance.random() < 0.4
    house.most_moves = chance.choice([1, 7, 40, 120, 120])
    return house


def workable_houses(count):
    """Yield the referee's rules, the engine's, and a table size that they can deal to.

    Version 0 of the observation can describe them all.
    """
    return _workable(count, any_house, sizes=range(2, 5))


def wider_houses(count):
    """As `workable_houses`, over every kind of rule and every table size."""
    return _workable(count, any_wider_house, sizes=range(2, 9))


def _workable(count, make_house, sizes):
    seed = 0
    while count:
        seed += 1
        house, players = make_house(seed), sizes[seed % len(sizes)]
        try:
            rules = rules_of(house).at(players)
        except NinetyNineError:
            continue
        count -= 1
        yield house, rules, players


NEWER_KINDS = (
    "own multiply halve dead play_two condition landing passing turn_up start cost exchange"
)


def newer_house(seed, kinds):
    """Small decks and low limits, so that the rare cases of these kinds come up often."""
    chance = random.Random(seed)
    pick, limit = chance.choice, chance.choice([12, 20, 30, 30, 600])
    house = House(limit=limit, hand_size=pick([1, 2, 2, 3, 4]), lives=pick([1, 2, 3, 5]))
    house.floor, house.most_moves = pick([None, None, 0, -3]), pick([25, 150])
    house.play_on, house.rotate = chance.random() < 0.4, chance.random() < 0.3
    names = [f"card {n}" for n in range(pick([4, 7, 32]))] if "own" in kinds else RANKS
    if "own" in kinds:
        house.own = {name: chance.randint(1, 4) for name in names}
    else:
        house.copies = {rank: pick([0, 1, 2, 2]) for rank in RANKS}
    conditions = [
        "even",
        "odd",
        "above 5",
        "below 9",
        "3 to 11",
        "multiple of 3",
        "odd and below 8",
    ]
    newer = {
        "multiply": lambda: {"multiply": pick([2, 2, 3, 10])},
        "halve": lambda: {"halve": True},
        "play_two": lambda: pick(
            [{"play_two": True}, {"passes_debt": True}, {"play_two": True, "passes_debt": True}]
        ),
        "condition": lambda: {
            own: pick(conditions) for own in pick([["when"], ["unless"], ["when", "unless"]])
        },
    }
    changes = [change for kind, change in newer.items() if kind in kinds]

    def effect():
        steering = pick([{}, {}, {}, {}, {"reverse": True}, {"skip": True}, {"choose": True}])
        change = pick(changes)() if changes and chance.random() < 0.45 else {}
        return Effect(add=chance.randint(-2, 6) * (20 if limit > 99 else 1), **steering, **change)

    for name in names:
        house.effects[name] = list(dict.fromkeys(effect() for _ in range(pick([1, 1, 1, 2]))))
        if {"dead", "exchange"} & kinds and chance.random() < 0.3:
            house.effects[name] = [Effect(dead=True)]
    costs = [(1, 0, 0), (0, 1, 0), (2, 0, 0), (0, 2, 1), (1, 1, 0), (0, 0, 1)]
    for kind in {"landing", "passing"} & kinds:
        totals = random.Random(f"{seed} {kind}").sample(range(1, limit), 3)
        setattr(house, kind, {total: costs[(seed + total) % len(costs)] for total in totals})
    house.start = "turn_up" if "turn_up" in kinds else pick([3, 4]) * ("start" in kinds)
    house.stuck_costs, house.exchange = pick([2, 3]) if "cost" in kinds else 1, "exchange" in kinds
    return house


def newer_houses(count, kinds=None):
    """Workable ones, each with its rules and a table: of these kinds, or else of many at once."""
    seed = 0
    while count:
        seed += 1
        chance = random.Random(-seed)
        house = newer_house(
            seed, kinds or {k for k in NEWER_KINDS.split() if chance.random() < 0.55}
        )
        try:
            players = (rules := rules_of(house)).check_players(chance.choice([2, 2, 3, 4, 5, 8]))
        except NinetyNineError:
            continue
        count -= 1
        yield house, rules, players
