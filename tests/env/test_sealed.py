"""Only the engine and the store know the records. The import linter holds the imports."""

import ast
from pathlib import Path

from ninetynine_env.engine.state import STATE, TABLES

ROOT = Path(__file__).parents[2]
FIELDS = {*STATE.names, *TABLES.names}
INSIDE = ROOT / "ninetynine_env/engine", ROOT / "ninetynine_env/store"


def fields_read(source):
    """As `store.games["total"]` or `one.field("total")`, and as `game.total` in compiled code."""
    is_compiled = "core.compiling import" in source
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Subscript(ast.Attribute(_, "games" | "logs" | "tables"), ast.Constant(name)):
                yield from {name} & FIELDS
            case ast.Call(ast.Attribute(_, "field"), [ast.Constant(name)]):
                yield from {name} & FIELDS
            case ast.Attribute(ast.Name("game" | "rules"), name) if is_compiled:
                yield from {name} & FIELDS


def test_no_code_outside_names_a_field_of_a_record():
    leaky = 'from core.compiling import x\ns.games["turn"], s.field("seed"), game.total'
    assert sorted(fields_read(leaky)) == ["seed", "total", "turn"]
    found = {
        path.name: fields
        for folder in ("ninetynine_env", "agents", "training", "cli")
        for path in (ROOT / folder).rglob("*.py")
        if path.parent not in INSIDE and (fields := set(fields_read(path.read_text("utf-8"))))
    }
    assert found == {}
