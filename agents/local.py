"""`hf:` agents: a transformers model on this machine, served by the engine."""

import copy
import math
import os
from collections.abc import Mapping
from typing import Any, Self
from weakref import WeakValueDictionary

from social_envs.agents.engine import loading
from social_envs.agents.engine.architecture import context_length
from social_envs.agents.engine.call import Call, Settings
from social_envs.agents.engine.chat import Chat
from social_envs.agents.engine.devices import pick_device, pick_dtype
from social_envs.agents.engine.engine import Engine
from social_envs.agents.engine.grammar import Grammars
from social_envs.agents.engine.sample import Sample
from social_envs.agents.engine.weights import sampled_values, sharing_weights
from social_envs.agents.fingerprints import digest, of_files
from social_envs.agents.options import LoadedModel, ModelOptions
from social_envs.core.errors import UsageError, suggest
from social_envs.core.paths import user_path
from social_envs.core.policy import Observation

TALK_TOKENS = 512
SCHEMA_TOKENS = 4096  # only a backstop: the grammar ends a record, and a cut one wouldn't parse
_EXTRAS = ("chat_template_kwargs", "device", "dtype", "cache_gb")
_ENGINES: WeakValueDictionary[object, Engine] = WeakValueDictionary()


class LocalModel(LoadedModel):
    def __init__(self, name: str, options: ModelOptions, base_only: bool = False) -> None:
        _check(options)
        self.spec = f"hf:{name}"
        name = str(user_path(name)) if name.startswith("~") else name
        with loading.loading(name):
            lora = loading.lora_config(name)
            base = lora.base_model_name_or_path if lora else name
            self._files = of_files(name, base) if lora else of_files(name)  # now, since they may be written anew
            engine = _engine(base, options, shared=not (lora and loading.rewrites_base(lora)))
            self._set_up(engine, loading.load_tokenizer(name, base), options)
            if lora and not base_only:
                self._adopt(loading.load_lora(self.base_model(), name))

    @classmethod
    def from_model(cls, model: Any, tokenizer: Any, options: ModelOptions) -> Self:
        """A policy on a transformers model in memory. It follows the model's weights as they are trained."""
        _check(options)
        policy = cls.__new__(cls)
        policy._set_up(Engine(model, _budget(options)), tokenizer, options)
        return policy

    def base_model(self) -> Any:
        """A transformers model on the same weights, for `get_peft_model` to wrap."""
        return sharing_weights(self.engine.model)

    def with_adapter(self, peft_model: Any) -> Self:
        """A policy for a peft model made from `base_model()`. It follows the adapter's weights as they are trained."""
        policy = copy.copy(self)
        policy.spec = None
        policy._adopt(peft_model)
        return policy

    def fingerprint(self) -> str | None:
        if self.spec:
            return self._files
        return digest(sampled_values([*self.engine.model.parameters(), *self._adapter.tensors]))

    async def reply(self, observation: Observation) -> Sample:
        messages = observation["messages"]
        schema = "" if observation["phase"] == "talk" else observation["schema"]

        def prepare() -> Call:
            prompt = self.chat.prompt(messages, self._adapter.version, thinking=not schema)
            settings = self._settings._replace(max_tokens=SCHEMA_TOKENS) if schema else self._settings
            grammar = self._grammars.start(schema) if schema else None
            return Call(self._adapter, prompt, settings, observation["seed"], grammar)

        call = await self.engine.run(self._adapter, prepare)
        text = self.chat.reply(messages, call.version, call.tokens[call.prompt_length :], thinking=not schema)
        return Sample.of(call, text)

    def demonstrate(self, observation: Observation, text: str) -> Sample:
        """Someone else's reply, as if this model had chosen each of its tokens. For supervised training."""
        messages, version, ids = observation["messages"], self._adapter.version, self.chat.ids_of(text)
        prompt = self.chat.prompt(messages, version, thinking=False)
        call = Call(self._adapter, prompt, self._settings._replace(temperature=1.0), 0, None)
        for token in ids:
            call.choose(token, 0.0, None)
        return Sample.of(call, self.chat.reply(messages, version, ids, thinking=False))

    def _set_up(self, engine: Engine, tokenizer: Any, options: ModelOptions) -> None:
        self.engine, self.tokenizer, self.options, self._adapter = engine, tokenizer, options, engine.base
        model = engine.model
        ends = model.generation_config.eos_token_id  # the one thing taken from a model's own sampling defaults
        template_options = options.extra.get("chat_template_kwargs", {})
        self.chat = Chat(tokenizer, template_options, ends if isinstance(ends, list) else [ends])
        self._grammars = Grammars(tokenizer, model.config.get_text_config().vocab_size, self.chat.stop_ids)
        temperature = 1.0 if options.temperature is None else options.temperature
        self._settings = Settings(
            temperature, options.max_tokens or TALK_TOKENS, self.chat.stop_ids, context_length(model)
        )

    def _adopt(self, peft_model: Any) -> None:
        if not _shares_weights(peft_model, self.engine.model):
            raise UsageError(
                "This adapter sits on other weights. Make it with get_peft_model(policy.base_model(), ...)."
            )
        self.engine.watch_merges(peft_model)
        if adapter := loading.plain_adapter(peft_model):
            self._adapter = adapter
        else:  # DoRA and the like run on peft's own layers, in batches of their own
            self.engine = Engine(peft_model.get_base_model(), _budget(self.options), self.engine.merges)
            self._adapter = self.engine.base


def _shares_weights(one: Any, other: Any) -> bool:
    return not set(one.parameters()).isdisjoint(other.parameters())


def _engine(name: str, options: ModelOptions, shared: bool) -> Engine:
    device = pick_device(options.extra.get("device"))
    dtype = pick_dtype(device, options.extra.get("dtype"))
    key = (loading.identity(name), device, dtype, os.getpid())  # a forked process lacks the engine's thread
    engines = _ENGINES if shared else {}
    engine = engines.get(key)
    if engine is None or any(engine.merges):
        engine = engines[key] = Engine(loading.load_model(name, device, dtype), _budget(options))
    return engine


def _budget(options: ModelOptions) -> int | None:
    gigabytes = options.extra.get("cache_gb")
    return None if gigabytes is None else int(gigabytes * 1e9)


def _check(options: ModelOptions) -> None:
    for key in options.extra.keys() - _EXTRAS:
        raise UsageError(f"An hf: agent has no setting {key!r}. {suggest(key, _EXTRAS)}")
    for key, value in ("temperature", options.temperature), ("cache_gb", options.extra.get("cache_gb")):
        if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
            raise UsageError(f"{key} is {value!r}. Pass a number that is 0 or more.")
    if not isinstance(options.extra.get("chat_template_kwargs", {}), Mapping):
        raise UsageError('chat_template_kwargs is a table of the template\'s variables: {"enable_thinking": true}.')
    if options.max_tokens is not None and not (isinstance(options.max_tokens, int) and options.max_tokens > 0):
        raise UsageError(f"max_tokens is {options.max_tokens!r}. Pass a whole number that is 1 or more.")
