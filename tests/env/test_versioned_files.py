"""The one way in which a versioned file is checked and loaded."""

import json
from dataclasses import dataclass

import pytest

from ninetynine_env import NinetyNineError, Rules
from ninetynine_env.files import Format, load_versioned

SAVE = Format("save", 2, "ninetynine-save", max_bytes=9000, advice="Start again.")


@dataclass
class Seat:
    name: str
    seconds: float = 0.0

    def __post_init__(self):
        if self.seconds < 0:
            raise NinetyNineError("Time does not run backwards.")


@dataclass
class Save:
    rules: Rules
    seats: tuple[Seat, ...]
    hints: int = 0


GOOD = SAVE.header | {"rules": Rules.load("mini").to_dict(), "seats": [{"name": "Zoë"}]}


def test_path_bytes_and_parsed_data_load_alike(tmp_path):
    (tmp_path / "save").write_text(json.dumps(GOOD), encoding="utf-8-sig")
    for source in tmp_path / "save", json.dumps(GOOD).encode(), GOOD, GOOD | {"version": 1}:
        assert load_versioned(source, Save, SAVE) == Save(Rules.load("mini"), (Seat("Zoë"),))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "other"}, 'is not a save: it lacks "format": "ninetynine-save"'),
        ({"version": 3, "seats": 1}, "has format version 3, .* up to 2. Upgrade"),
        ({"version": True}, "has no valid format version"),
        ({"hints": "1"}, "is damaged: \"hints\" should be a valid integer, not '1'. Start again"),
        ({"hints": True}, 'is damaged: "hints" should be'),
        ({"seats": [{}]}, 'is damaged: "seats.0.name" is missing'),
        (
            {"seats": [{"name": "", "seconds": float("nan")}]},
            'is damaged: "seats.0.seconds" .*fini',
        ),
        ({"seats": [{"name": "", "seconds": -1}]}, 'is damaged: "seats.0": Time does not'),
        ({"rules": {"limit": -1}}, 'is damaged: "rules": limit'),
        ({"hints": None, "seats": None}, "is damaged: There are 2 mistakes"),
        ({"notes": "x" * 9000}, "is too large"),
    ],
)
def test_refusal_names_the_file_and_the_field(change, words, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(GOOD | change))
    with pytest.raises(NinetyNineError, match=f"old.json {words}"):
        load_versioned(tmp_path / "old.json", Save, SAVE)


def test_format_without_a_name_keeps_its_version_under_format():
    form = Format("seat", 1)
    assert load_versioned(form.header | {"name": "A"}, Seat, form) == Seat("A")
    with pytest.raises(NinetyNineError, match="This seat has format version 2"):
        load_versioned({"format": 2, "name": "A"}, Seat, form)
    with pytest.raises(NinetyNineError, match="This seat is damaged"):
        load_versioned(b"[]", Seat, form)
