"""A training run's settings: a preset, then a config file, then the caller's own, each on top of the last."""

import logging
import os
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from social_envs.agents import DEFAULT_PARTNER
from social_envs.agents.keys import without_keys
from social_envs.core.errors import UsageError, suggest
from social_envs.core.outcome import RULES
from social_envs.core.paths import user_path
from social_envs.credit import ALPHA, BETA, Ablation
from social_envs.evaluation.settings import ATTEMPTS, TIMEOUT, Checked, Sampling
from social_envs.training.methods import METHODS

PRESETS = ("published", "laptop")
BASE = "base"  # as the partner's spec: the model without its adapter
# These change how a run is carried out and not what it learns, so they may differ when it is resumed.
PACE = {"pass_tokens", "recompute", "timeout", "attempts", "trackers"}
_LARGEST = 10**9  # of any number but the seed. Far beyond it, torch overflows
_SCHEDULE = {"dialogues", "batch", "minibatch", "epochs", "lr", "decay", "dev_every", "credit"}
_KEY_FIELD = re.compile(r'(api.?key|authorization|password|secret)":', re.IGNORECASE)

log = logging.getLogger("social_envs")


def _as_text(value: object) -> object:
    if isinstance(value, os.PathLike) or (isinstance(value, str) and value.startswith("~")):
        return str(user_path(value))
    return value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])]


class Settings(Checked):
    """The descriptions are the command line's help. Fields without a default have theirs in presets/published.toml."""

    method: str
    env: str
    model: Text = Field(description="A Hugging Face model's name or folder, or an adapter to train further.")
    extra: dict[str, JsonValue] = Field({}, description="As for an hf: agent: device, dtype, chat_template_kwargs.")
    rank: int = Field(ge=0, le=4096, description="Of a new LoRA adapter. 0 trains all weights.")
    seed: int = Field(0, description="Decides the tasks, the samples and a new adapter's weights.")

    partner: str = Field(DEFAULT_PARTNER, description="A spec, base for the model without its adapter, or self.")
    partner_options: Sampling = Field(Sampling(), description="The partner's temperature, max_tokens and extra.")
    judge: Texts = Field([RULES], description="rules, or a model's spec. Several vote.")
    judge_options: Sampling = Field(Sampling(), description="The judge's temperature, max_tokens and extra.")
    split: str | None = Field(None, description="To train on: train, or all of --scenarios.")
    scenarios: Text | None = Field(None, description="Your own scenario file or folder.")
    resample: bool = Field(False, description="Draw fresh conditions for each task.")
    max_turns: int = Field(ge=0, description="Messages in a talk, at most.")
    temperature: float = Field(gt=0, description="Of the model's samples.")
    max_tokens: int = Field(ge=1, description="Of one of the model's messages.")

    dialogues: int = Field(ge=1, description="To train on, in all. It is rounded up to whole groups.")
    batch: int = Field(ge=1, le=65_536, description="Dialogues played between updates.")
    group: int = Field(ge=1, description="Dialogues on one scenario and role.")
    minibatch: int = Field(ge=1, description="Dialogues in one optimiser step.")
    epochs: int = Field(ge=1, description="Passes over each batch.")
    lr: float = Field(gt=0, description="The model's learning rate.")
    decay: bool = Field(description="Raise the learning rate over the first 5% of the run, then lower it to 0.")
    clip: float = Field(gt=0, description="Of the probability ratio, and of the critic's change.")
    kl: float = Field(ge=0, description="Weight of the divergence from the starting model.")
    critic_lr: float = Field(gt=0, description="The critic's learning rate.")
    value_weight: float = Field(ge=0, description="Weight of the critic's loss.")
    lam: float = Field(ge=0, le=1, description="Lambda of GAE.")

    alpha: float = Field(ALPHA, description="PaCPO: the weight of a probe that is right.")
    beta: float = Field(BETA, description="PaCPO: the weight of its contrast with the twin world's.")
    ablation: Ablation | None = Field(None, description="PaCPO: same-world, shuffled or no-gate.")
    gate: str | None = Field(None, description="PaCPO: a model that says when the fact was told, not the reader.")
    credit: str | None = Field(None, description="Your own credit function, as py:module:callable.")
    reward_model: Text | None = Field(None, description="A reward model's folder. It pays for each message.")
    reward_weights: dict[str, float] | None = Field(None, description="Of the reward model's dimensions.")

    warm_up: int = Field(0, ge=0, description="Dialogues of SFT to start with. Its result is kept in DIR/sft.")
    teacher: str = Field("scripted", description="Whom SFT imitates, unless --episodes is given.")
    episodes: Texts = Field([], description="Run folders to imitate, and for sotopia-rl to take prompts from.")

    dev_every: int = Field(ge=0, description="Dialogues between evaluations on the dev split. 0 means never.")
    dev_limit: int | None = Field(None, ge=1, description="Dev scenarios to play.")
    trackers: Texts = Field([], description="accelerate's trackers, such as tensorboard or wandb.")
    bf16: bool = Field(False, description="Compute updates in bfloat16 on a CPU that has it, as is done on a GPU.")
    pass_tokens: int = Field(ge=1, description="Tokens in one forward pass. A longer dialogue still goes in whole.")
    recompute: bool = Field(description="Recompute activations in the backward pass, to save memory.")
    timeout: float = Field(TIMEOUT, gt=0, description="Seconds for one request to a server.")
    attempts: int = Field(ATTEMPTS, ge=1, description="Tries of a request before its dialogue is unscored.")

    @property
    def group_size(self) -> int:
        return 1 if self.method == "sft" else self.group

    @field_validator("*", mode="before")
    @classmethod
    def _is_no_switch(cls, value: object, field: ValidationInfo) -> object:
        """Or `dev_every = true` would be read as 1."""
        if isinstance(value, bool) and cls.model_fields[str(field.field_name)].annotation is not bool:
            raise UsageError(f"{field.field_name} is {value}, but it is no switch. See --help for what it takes.")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        method = METHODS[self.method]
        for name, value in self:
            if isinstance(value, int | float) and abs(value) > _LARGEST and name != "seed":
                raise UsageError(f"{name} is too large. Pass a number up to {_LARGEST:,}.")
        if self.batch % self.group_size:
            raise UsageError(f"A batch of {self.batch} isn't whole groups of {self.group}. Change batch or group.")
        if method.paired and self.group % (multiple := 4 if self.ablation == "same-world" else 2):
            raise UsageError(f"{self.method} plays dialogues in pairs. Make group a multiple of {multiple}.")
        if self.method != "sft" and not (method.critic or self.credit) and self.group == 1:
            raise UsageError(f"{self.method} compares the dialogues of a group. Make group 2 or more.")
        if not method.probes and (self.ablation or self.gate):
            raise UsageError(f"{self.method} takes no probes, so it has no ablation or gate. Use pacpo.")
        if self.method == "sotopia-rl" and not (self.reward_model and self.episodes):
            raise UsageError("sotopia-rl needs --episodes DIR, a run folder, and --reward-model DIR, trained on it.")
        for name in ("partner_options", "judge_options"):
            if _KEY_FIELD.search(text := getattr(self, name).model_dump_json()) or without_keys(text) != text:
                raise UsageError(f"{name} is saved with the run, so it may hold no key. Use BASE_URL#KEY_VARIABLE.")
        return self


def applies(name: str, method: str) -> bool:
    """Whether this setting does anything in this method."""
    if name in ("alpha", "beta", "ablation", "gate"):
        return METHODS[method].probes
    if name in ("critic_lr", "value_weight", "lam"):
        return METHODS[method].critic
    return method != "sft" or name not in ("group", "clip", "kl", "reward_model", "reward_weights", "warm_up")


def resolve(
    method: str, env: str, own: Mapping[str, Any], preset: str | None, config: str | os.PathLike[str] | None
) -> tuple[Settings, Settings | None]:
    """The run's settings, and those of its warm-up if it has one. A file's table [METHOD] is for that method alone."""
    if method not in METHODS:
        raise UsageError(f"No method {method!r}. {suggest(str(method), METHODS)}")
    from_file = _read(config) if config else {}
    files_preset = from_file.pop("preset", PRESETS[0])
    if (preset := preset or files_preset) not in PRESETS:
        raise UsageError(f"No preset {preset!r}. {suggest(str(preset), PRESETS)}")
    layers = [_read(str(files(__package__) / "presets" / f"{name}.toml")) for name in (PRESETS[0], preset)]
    preset_values = _for_method(layers[0], method) | _for_method(layers[1], method)
    layers.append(from_file)
    chosen = _for_method(from_file, method) | dict(own)
    if named := next((name for name in ("method", "env") if name in chosen | from_file.get("sft", {})), None):
        raise UsageError(f"The {named} is an argument of the command, and no setting. Take it out of the settings.")
    values = preset_values | chosen | {"method": method, "env": env}
    settings = _checked(values)
    for name in chosen:
        if _is_idle(name, settings) and chosen[name] != preset_values.get(name, Settings.model_fields[name].default):
            log.warning("The setting %s does nothing in this run of %s, and is ignored.", name, method)
    if method == "sft" or not settings.warm_up:
        return settings.model_copy(update={"warm_up": 0}), None

    values |= {name: layers[0].get(name) for name in _SCHEDULE}  # a schedule for RL doesn't suit SFT
    for layer in layers:
        values |= layer.get("sft", {})
    supervised = {"method": "sft", "dialogues": settings.warm_up, "warm_up": 0, "dev_every": 0}
    return settings, _checked(values | supervised | dict.fromkeys(("ablation", "gate", "reward_model")))


def _for_method(layer: Mapping[str, Any], method: str) -> dict[str, Any]:
    return {name: value for name, value in layer.items() if name not in METHODS} | dict(layer.get(method, {}))


def _is_idle(name: str, settings: Settings) -> bool:
    if name == "teacher":
        return bool(settings.episodes) or not (settings.method == "sft" or settings.warm_up)
    return not applies(name, settings.method) or (name == "reward_weights" and not settings.reward_model)


def _checked(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        if isinstance(cause := first.get("ctx", {}).get("error"), UsageError):
            raise cause from None
        if first["type"] == "extra_forbidden":
            known = Sampling.model_fields if len(first["loc"]) > 1 else [*Settings.model_fields, *METHODS]
            raise UsageError(f"No setting {name!r}. {suggest(str(first['loc'][-1]), known)}") from None
        if first["type"] == "missing":
            raise UsageError(f"Name the {name}, with --{name} or in the config file.") from None
        raise UsageError(f"{name} is {first['input']!r:.80}. {first['msg']}.") from None


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        table = tomllib.loads(user_path(path).read_text(encoding="utf-8-sig"))
        repr(table)  # raises for a number with more digits than Python will print
    except OSError as error:
        raise UsageError(f"Can't read the config {path} ({error.strerror}). Name a TOML file.") from None
    except (ValueError, RuntimeError) as error:  # the latter for brackets nested too deeply
        raise UsageError(f"The config {path} isn't TOML in UTF-8 ({error}). Correct it, and save it so.") from None
    for name in METHODS.keys() & table.keys():
        if not isinstance(table[name], dict):
            raise UsageError(f"{name} is a method. In a config, write its settings under the heading [{name}].")
        table[name] = _underscored(table[name])
    return _underscored(table)


def _underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    """A setting may be spelt as its flag is."""
    spelt: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key if key in METHODS else key.replace("-", "_")) in spelt:
            raise UsageError(f"The config sets {name} twice, with - and with _. Keep one.")
        spelt[name] = value
    return spelt
