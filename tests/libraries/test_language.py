import asyncio
import contextlib
import inspect
import itertools
import re
import sys
from types import SimpleNamespace

from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import get_json_schema
from verifiers.v1.utils import loaders

from libraries.scripts import load
from ninetynine_env import TextEnv


def test_trl_finds_one_tool_and_a_reward():
    methods = dict(inspect.getmembers(TextEnv, inspect.isfunction))
    assert {name for name in methods if name[0] != "_"} == {"reset", "get_reward", "step"}
    assert get_json_schema(TextEnv().step)["function"]["parameters"]["required"] == ["answer"]


def test_verifiers_loads_the_taskset_and_an_episode_records_its_reward():
    config = loaders.taskset_config_type("ninetynine-verifiers")(
        id="ninetynine-verifiers", rules="mini"
    )
    task, other = itertools.islice(loaders.load_taskset(config).load(), 2)
    assert task.data.prompt != other.data.prompt
    noted = {}

    async def turn(prompt=task.data.prompt):
        play = re.search(r"makes:\n- (.+) \(total", prompt)[1]
        return SimpleNamespace(terminated=False, last_reply=play)

    @contextlib.asynccontextmanager
    async def interaction(_):
        trace = SimpleNamespace(record_reward=noted.__setitem__, record_metric=noted.__setitem__)
        yield SimpleNamespace(turn=turn, trace=trace)

    agents = SimpleNamespace(player=SimpleNamespace(interaction=interaction))
    asyncio.run(loaders.environment_class("ninetynine-verifiers").run(None, task, agents))
    assert noted in ({"game": own, "unreadable_rate": 0} for own in (1, -1))


def test_a_real_model_plays(monkeypatch, capsys, tmp_path):
    """A smaller one than the example's, which is given a chat template."""
    name, template = "distilbert/distilgpt2", "{% for m in messages %}\n{{ m.content }}{% endfor %}"
    tokenizer = AutoTokenizer.from_pretrained(
        name, chat_template=template, pad_token="<|endoftext|>"
    )
    tokenizer.save_pretrained(tmp_path)
    AutoModelForCausalLM.from_pretrained(name).save_pretrained(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", "--games", "2", "--model", str(tmp_path)])
    load("language_model")["main"]()
    assert re.search(r"of 2 games .*\nOf its [1-9]\d* answers", capsys.readouterr().out)
