"""A preset, a config file and flags, each on top of the last. None of this needs torch."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from run_helpers import KEY

from social_envs import UsageError
from social_envs.training.methods import METHODS
from social_envs.training.settings import Settings, resolve


@pytest.fixture
def resolved(tmp_path):
    def resolved(method="pacpo", toml="", preset=None, **own):
        (config := tmp_path / "config.toml").write_text(toml, encoding="utf-8")
        return resolve(method, "hico/all", {"model": "some/model"} | own, preset, config)

    return resolved


def test_the_defaults_are_the_published_ones(resolved):
    published = {"dialogues": 384, "batch": 16, "group": 4, "minibatch": 4, "epochs": 2, "lr": 2e-6, "critic_lr": 2e-4}
    published |= {"clip": 0.2, "kl": 0.02, "lam": 0.95, "value_weight": 0.5, "alpha": 0.25, "beta": 0.1}
    settings, warm_up = resolved()
    assert settings.model_dump(include=set(published)) == published and warm_up is None
    single, _ = resolved("sotopia-rl", episodes="run", reward_model="folder")
    assert (single.group, single.kl, single.lr, single.temperature, single.rank) == (16, 0.04, 5e-6, 0.9, 8)


def test_flags_go_on_a_methods_table_on_the_file_on_the_preset(resolved):
    toml = '\ufeffpreset = "laptop"\nmax-turns = 6\nlr = 0.1\nseed = 1\n[pacpo]\nlr = 0.2\nseed = 2\n[grpo]\nlr = 0.3'
    settings, _ = resolved(toml=toml, seed=3)
    assert (settings.recompute, settings.max_turns, settings.lr, settings.seed) == (False, 6, 0.2, 3)
    assert resolved("ppo", toml)[0].lr == 0.1
    assert resolved(toml=toml, preset="published")[0].recompute


def test_a_warm_up_shares_the_game_but_has_a_schedule_of_its_own(resolved):
    main, warm_up = resolved(toml="[sft]\nminibatch = 1", warm_up=40, lr=0.5, max_turns=6, ablation="no-gate")
    assert (warm_up.method, warm_up.dialogues, warm_up.max_turns) == ("sft", 40, 6)
    assert (warm_up.lr, warm_up.decay, warm_up.minibatch) == (1e-4, True, 1)
    assert (main.lr, main.decay, main.minibatch) == (0.5, False, 4)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [("grpo", "alpha", 0.5), ("grpo", "lam", 0.5), ("sft", "kl", 0.5), ("sft", "warm_up", 9), ("ppo", "teacher", "x")],
)
def test_a_setting_that_does_nothing_is_said_to(resolved, caplog, method, name, value):
    resolved("pacpo", **{"warm_up": 8, name: value})
    assert not caplog.text
    resolved(method, **{name: value})
    resolved(method, f"{name} = {value!r}")
    assert caplog.text.count(f"{name} does nothing") == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "pacop"}, "Did you mean 'pacpo'"),
        ({"preset": "labtop"}, "Did you mean 'laptop'"),
        ({"toml": "dialogs = 3"}, "Did you mean 'dialogues'"),
        ({"toml": "[pacop]\nlr = 1"}, "Did you mean 'pacpo'"),
        ({"toml": "sft = 3"}, r"under the heading \[sft\]"),
        ({"toml": 'method = "grpo"'}, "argument of the command"),
        ({"toml": "lr = 1,5"}, "isn't TOML"),
        ({"toml": "lr = nan"}, "lr is nan"),
        ({"toml": "warm_up = 1\n[sft]\nenv = 'casino/negotiation'"}, "argument of the command"),
        ({"toml": "dev_every = true"}, "no switch"),
        ({"toml": "max-turns = 4\nmax_turns = 6"}, "sets max_turns twice"),
        ({"toml": "lr = " + "[" * 5000}, "isn't TOML"),
        ({"toml": "lr = " + "9" * 5000}, "isn't TOML"),
        ({"toml": "lr = 1e300"}, "up to 1,000,000,000"),
        ({"rank": 4097}, "or equal to 4096"),
        ({"batch": 65_540}, "or equal to 65536"),
        ({"temperature": 0}, "greater than 0"),
        ({"batch": 6}, "whole groups"),
        ({"group": 2, "ablation": "same-world"}, "multiple of 4"),
        ({"method": "grpo", "group": 1}, "2 or more"),
        ({"method": "grpo", "ablation": "no-gate"}, "takes no probes"),
        ({"method": "sotopia-rl"}, "needs --episodes"),
    ],
)
def test_bad_settings_are_refused_with_the_way_out(resolved, given, message):
    with pytest.raises(UsageError, match=message):
        resolved(**given)


NAMES = st.sampled_from([*Settings.model_fields, *METHODS, "preset", "max-turns", "dr_grpo", "self", '""'])
VALUES = st.recursive(
    st.sampled_from(
        ["0", "-1", "4", "0.5", "inf", "true", "''", "'laptop'", "'~'", "'4'", "09:00:00", "0x" + "f" * 9999]
    ),
    lambda values: values.map("[{}]".format) | st.builds("{{{} = {}}}".format, NAMES, values),
    max_leaves=3,
)
LINES = st.builds("{} = {}".format, NAMES, VALUES) | NAMES.map("[{}]".format)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([*METHODS]), st.sampled_from(["", "warm_up = 4"]), st.lists(LINES, max_size=3))
def test_any_config_is_refused_or_gives_settings_that_can_be_saved(tmp_path_factory, method, first, lines):
    (config := tmp_path_factory.getbasetemp() / "fuzzed.toml").write_text("\n".join([first, *lines]))
    with suppress(UsageError):
        for stage in filter(None, resolve(method, "hico/all", {"model": "some/model"}, None, config)):
            assert Settings(**json.loads(json.dumps(stage.model_dump(mode="json")))) == stage


@pytest.mark.parametrize("extra", [{"api_key": "pasted-here"}, {"user": KEY}])
def test_a_key_among_the_options_is_refused_and_not_repeated(resolved, monkeypatch, extra):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    with pytest.raises(UsageError, match="may hold no key") as refusal:
        resolved(judge_options={"extra": extra})
    assert not any(key in str(refusal.value) for key in extra.values())


def test_the_help_needs_no_torch_and_shows_only_the_methods_own_flags():
    code = "import sys; sys.modules['torch'] = None; from social_envs.cli import main; main()"
    shown = subprocess.run([sys.executable, "-c", code, "train", "grpo", "--help"], capture_output=True, check=True)
    assert b"--group" in shown.stdout and b"--alpha" not in shown.stdout
