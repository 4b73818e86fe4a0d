"""Every reader, given damaged input, loads it or raises our error, in bounded memory."""

import contextlib
import io
import json
import random
import re
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from ninetynine_agents import load_agent, load_policy
from ninetynine_agents.policies.sb3_zip import load_sb3_zip
from ninetynine_env import Card, Game, NinetyNineError, Replay, Rules, Snapshot
from ninetynine_training.recipe import load_recipe
from support.fuzzing import TIMES, read_or_none

SAMPLES = Path(__file__).parent / "samples"
VALUE = re.compile(rb'"[^"\\\n]*"|-?\d[\d.e_-]*|true|false|null|\[[^\[\]]*\]|\{[^{}]*\}')
VALUES = [
    *b'0 1 -1 2 255 1.5 1e999 nan inf NaN true null "" "x" "K" "AS" "~"'.split(),
    *b"[] {} [[]] [0] [{}]".split(),
    *(b"9" * 20, b"9" * 400, b"9" * 5000, b'"\\u0000"', b'"~\\u0000"', b'"\\ud800"', b"1979-05-27"),
    *(b'{"a": 1}', b"{a = 1}", b'["x", 1]', b"[" * 1500 + b"]" * 1500, b'"' + b"x" * 5000 + b'"'),
]


def damaged(content, chance):
    """Bytes with a few changes: of one value for another, or of raw bytes."""
    for _ in range(chance.choice([1, 1, 1, 2, 5])):
        values = list(VALUE.finditer(content[:6000]))
        if values and chance.random() < 0.7:
            start, stop = chance.choice(values).span()
            patch = chance.choice([chance.choice(VALUES), chance.choice(values)[0]])
        else:
            start = chance.randrange(len(content) + 1)
            size = chance.choice([1, 1, 4, 40, len(content)])
            stop, twice = start + size, content[start : start + size] * 2
            patch = chance.choice([b"", twice, *[chance.randbytes(min(size, 40))] * 2])
        content = content[:start] + patch + content[stop:]
    return content


def damaged_safetensors(content, chance):
    """Often with the header's length put right, so that the damage gets past the first check."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = content[8:end]
    match chance.randrange(3 if b"__metadata__" in header else 2):
        case 0:
            return damaged(content, chance)
        case 1:
            header = damaged(header, chance)
        case _:
            table = json.loads(header)
            notes = damaged(table["__metadata__"]["ninetynine"].encode(), chance)
            table["__metadata__"]["ninetynine"] = notes.decode(errors="replace")
            header = json.dumps(table).encode()
    return len(header).to_bytes(8, "little") + header + content[end:]


def damaged_zip(content, chance):
    """Often packed again, so that a damaged member still has the right checksum."""
    if not content.startswith(b"PK") or chance.random() < 0.2:
        return damaged(content, chance)
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        read = [name for name in old.namelist() if re.search(r"(data|\.pkl|json|cy\.pth)$", name)]
        victim = chance.choice(read)
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, damaged_zip(member, chance) if name == victim else member)
    return packed.getvalue()


def use_rules(path):
    game = Game(rules=path, seed=1)
    return game.play(game.legal_actions[0])


READERS = {
    "rules": (use_rules, "rules-v1.toml", damaged, 250),
    "rules with suits": (use_rules, "rules-v1-suits.toml", damaged, 250),
    "recipe": (load_recipe, "recipe-v1.toml", damaged, 300),
    "replay": (Replay.load, "replay-v1.json", damaged, 400),
    "policy": (load_policy, "policy-v1.safetensors", damaged_safetensors, 200),
    "policy of choices": (load_policy, "policy-v2.safetensors", damaged_safetensors, 200),
    "zip": (load_sb3_zip, "maskable-ppo.zip", damaged_zip, 200),
}


@pytest.mark.parametrize("kind", READERS)
def test_damaged_file_loads_or_gets_a_short_clear_error(kind, tmp_path):
    read, sample, damage, count = READERS[kind]
    content, path, refused = (SAMPLES / sample).read_bytes(), tmp_path / sample, 0
    for seed in range(count * TIMES):
        path.write_bytes(damage(content, random.Random(seed)))
        refused += read_or_none(read, path) is None
    assert count * TIMES / 4 < refused < count * TIMES


def test_damaged_snapshot_is_refused_unless_it_still_holds_the_same():
    content = (SAMPLES / "snapshot-v1.safetensors").read_bytes()
    whole = Snapshot.from_bytes(content).to_bytes()
    for seed in range(300 * TIMES):
        saved = read_or_none(Snapshot.from_bytes, damaged_safetensors(content, random.Random(seed)))
        assert saved is None or saved.to_bytes() == whole


def test_typed_text_is_understood_or_gets_our_error():
    pieces = [*"akq10sh♥️,:./~\\\0 \t-²İ\ud800", "ten", " of ", "mini", "9" * 5000, "nines-high"]
    chance, understood = random.Random(0), set()
    for _ in range(1_000 * TIMES):
        text = "".join(chance.choices(pieces, k=chance.randrange(5)))
        # A colon would name a module to import.
        for read in (Card.parse, Rules.load, *[load_agent] * (":" not in text)):
            with contextlib.suppress(NinetyNineError):
                understood.add(type(read(text)))
    assert understood >= {Card, Rules}


CARD_WORDS = "K J q 10 10s 5h Ks AS red black the of and , / ♥ - ' joker twos hearts wild"
EFFECT_WORDS = f"""0 1 5 11 99 200 - + ± −3 / or , and = set to minus plus the total limit pass skip
    reverse choose next player x2 ² \u0663 1e3 \0 {"9" * 5000}"""
SETTING_KEYS = "limit floor Hand-Size lives max_moves jokers decks copies lead when_stuck presets"
OPTION_KEYS = "add set set_to to_limit skip reverse choose barred_at_limit"
PLAIN = [0, 1, 2, 4, 8, -5, 50, 99, 2.0, 0.5, 2**62, True, "2", "none", "rotate", "taiwan", [], {}]


def any_rules_table(chance):
    """Keys and effects put together from the words of real ones."""

    def phrase(words):
        picked = chance.choices(words.split(), k=chance.randint(1, 3))
        return chance.choice([" ", " ", ""]).join(picked)

    def effect():
        match chance.randrange(6):
            case 0:
                return chance.choice(PLAIN)
            case 1:
                return [effect(), effect()]
            case 2:
                return {key: chance.choice(PLAIN) for key in chance.sample(OPTION_KEYS.split(), 2)}
        return phrase(EFFECT_WORDS)

    keys = chance.sample(SETTING_KEYS.split(), chance.randrange(3))
    table = {key: chance.choice(PLAIN) for key in keys}
    match chance.randrange(5):
        case 0:
            table["copies"] = {phrase(CARD_WORDS): chance.choice(PLAIN)}
        case 1:
            table["cards"] = {phrase(CARD_WORDS): 7 for _ in range(2)}
        case 2 | 3:
            table["cards"] = {chance.choice(["K", "red 5", "AS", "joker"]): effect()}
    return table


def as_toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_toml(key)} = {as_toml(own)}' for key, own in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value)


def test_typed_rules_are_refused_or_can_be_played_and_saved_alike_from_a_file_or_a_dict(tmp_path):
    path, loaded = tmp_path / "typed.toml", set()
    for seed in range(600 * TIMES):
        table = any_rules_table(random.Random(seed))
        path.write_text("".join(f"{key} = {as_toml(value)}\n" for key, value in table.items()))
        rules = read_or_none(Rules.from_dict, table)
        is_empty = all(value == {} for value in table.values())
        assert read_or_none(Rules.load, path) == (None if is_empty else rules), table
        if rules and rules not in loaded:
            loaded.add(rules)
            assert Rules.from_dict(rules.to_dict()) == rules
            assert use_rules(rules).total <= rules.limit
    assert len(loaded) > 20


def swollen_zip():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("data", bytes(70 * 2**20))
        archive.writestr("policy.pth", b"")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("rules", lambda: b"a." * 8_000 + b"a = 1"),
        ("recipe", lambda: b"a = " + b"[" * 16_000),
        ("replay", lambda: b"[" * 1_000_000),
        ("policy", lambda: (2**40).to_bytes(8, "little") + b"{}"),
        ("zip", swollen_zip),
    ],
)
def test_small_file_cannot_take_much_memory(kind, content, tmp_path):
    (tmp_path / "file").write_bytes(content())
    tracemalloc.start()
    try:
        with pytest.raises(NinetyNineError):
            READERS[kind][0](tmp_path / "file")
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", READERS)
def test_huge_file_is_refused_unread(kind, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(300 * 2**20)
    with pytest.raises(NinetyNineError, match="too large"):
        READERS[kind][0](tmp_path / "huge")
