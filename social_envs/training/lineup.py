"""Load all that a run trains against. What is wrong with it is said before the model is loaded."""

import logging
import shutil
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any

from social_envs import agents
from social_envs.agents.endpoint import parse_endpoint
from social_envs.agents.fingerprints import digest, fingerprint
from social_envs.agents.local import LocalModel
from social_envs.agents.options import ModelOptions
from social_envs.agents.reward_model import RewardModel
from social_envs.core.errors import UsageError
from social_envs.core.policy import Policy, name_of
from social_envs.core.registry import make_game
from social_envs.evaluation.lineup import Spec, load_panel, load_player
from social_envs.evaluation.overlap import history, scenario_name
from social_envs.evaluation.runner import evaluate
from social_envs.evaluation.settings import SELF, Judging, Pace, Sampling
from social_envs.factory import check_player
from social_envs.judges import require_judge
from social_envs.judges.disclosure import Annotator
from social_envs.training.dialogue import Group
from social_envs.training.learner import Learner
from social_envs.training.methods import METHODS, CreditFunction
from social_envs.training.recipe import Recipe, model_content
from social_envs.training.rollouts import Rollouts
from social_envs.training.settings import BASE, PACE, Settings
from social_envs.training.stored import Replayed, SingleTurns, Taught, stored_episodes
from social_envs.training.table import Table
from social_envs.wrappers.probes import paired, reader_gate

Source = Callable[[int], Coroutine[Any, Any, Group]]  # a run's group of this number

log = logging.getLogger("social_envs")


class Lineup:
    def __init__(self, settings: Settings, given: Mapping[str, Any]) -> None:
        """`given` holds the callables that the settings can only name."""
        self.settings, self._specs = settings, {**dict(settings), **given}
        self._pace = Pace.of(concurrency=settings.batch, timeout=settings.timeout, attempts=settings.attempts)
        self._options = {name: getattr(settings, name) for name in ("scenarios", "resample", "max_turns")}
        split = settings.split or ("all" if settings.scenarios else "train")
        self.game = make_game(settings.env, split=split, **self._options)
        self._is_supervised = settings.method == "sft"
        self._is_offline = settings.method == "sotopia-rl" or bool(self._is_supervised and settings.episodes)
        self._is_judged = not self._is_offline and (not self._is_supervised or "success" in self.game.metrics)

        for spec in (settings.partner, settings.teacher, settings.gate or "", *settings.judge):
            if spec.startswith("openai:"):  # even an unused one is saved, and so must hold no key
                parse_endpoint(spec.removeprefix("openai:"))
        if self._is_judged:
            require_judge(self.game, self._specs["judge"])
        if not self._is_offline and settings.partner != BASE:
            check_player(self.game, self._specs["partner"])
        if self._is_supervised and not self._is_offline:
            check_player(self.game, self._specs["teacher"])
        if METHODS[settings.method].probes:
            paired(self.game)
        if settings.episodes and not (self._is_offline or settings.warm_up):
            raise UsageError(f"{settings.method} plays its own episodes. To imitate these first, add --warm-up N.")
        self.episodes = stored_episodes(settings.episodes, self.game, self._is_supervised) if self._is_offline else []
        own_credit: Any = self._specs["credit"] and agents.load(self._specs["credit"])
        self.credit: CreditFunction = own_credit or METHODS[settings.method].credit
        self.reward_model = None
        if settings.reward_model and not self._is_supervised:
            self.reward_model = RewardModel.load(settings.reward_model, settings.reward_weights)

    def recipe(self) -> Recipe:
        judges = [_content(judge) or judge for judge in self._specs["judge"]]
        inputs = {
            "model": model_content(self.settings.model),
            **{name: _content(self._specs[name]) for name in ("partner", "teacher", "gate", "credit")},
            "judge": None if judges == self.settings.judge else digest(judges),
            "reward_model": self.reward_model.fingerprint() if self.reward_model else None,
            "scenarios": digest([scenario.to_dict() for scenario in self.game.scenarios]),
            "episodes": digest([episode["turns"] for episode in self.episodes]),
        }
        return Recipe(settings=self.settings.model_dump(mode="json", exclude=PACE), inputs=inputs)

    def trained_on(self) -> list[str]:
        """The scenarios that this run draws from, and those that its model and its reward model have seen."""
        own = [episode["scenario"] for episode in self.episodes] or [scenario.id for scenario in self.game.scenarios]
        earlier = history(f"hf:{self.settings.model}").union(self.reward_model.trained_on if self.reward_model else ())
        return sorted(earlier.union(scenario_name(self.game.id, scenario) for scenario in own))

    def source(self, learner: Learner) -> Source:
        settings = self.settings
        if settings.method == "sotopia-rl" and self.reward_model:
            return SingleTurns(self.game, self.episodes, learner.policy, self.reward_model, settings)
        if self._is_offline:
            return Replayed(self.game, self.episodes, learner.policy, settings.seed)
        judging, panel = Judging(), None
        if self._is_judged:
            options = settings.judge_options.model_dump()
            judging, panel = load_panel(self._specs["judge"], options, False, self._pace, self.game)
        if self._is_supervised:
            teacher = self._load(self._specs["teacher"], Sampling())
            partner = teacher if settings.partner == SELF else self._partner(learner)
            return Taught(Table(self.game, partner, panel, judging, settings.seed), teacher, learner.policy)
        table = Table(self.game, self._partner(learner), panel, judging, settings.seed)
        gate = Annotator(self._load(self._specs["gate"], settings.judge_options)) if settings.gate else reader_gate
        return Rollouts(table, learner.policy, settings, gate, self.reward_model)

    def can_evaluate(self) -> bool:
        """Whether there is a dev split, a judge and a partner for it. If not, it says so, and training goes on."""
        try:
            dev = make_game(self.settings.env, split="dev", **self._options)
            if {scenario.id for scenario in dev.scenarios} & {scenario.id for scenario in self.game.scenarios}:
                raise UsageError("The dev split is among the scenarios in training.")
            require_judge(self.game, self._specs["judge"])
            if self.settings.partner != BASE:
                check_player(self.game, self._specs["partner"])
        except UsageError as reason:
            log.warning("There will be no dev evaluation. %s", reason)
            return False
        return True

    def evaluate(self, learner: Learner, out: Path) -> dict[str, Any]:
        """The dev split's figures, from the judge and never from a reward model."""
        settings = self.settings
        shutil.rmtree(out, ignore_errors=True)  # a killed run may have begun it
        summary = evaluate(
            settings.env,
            learner.policy,
            SELF if settings.partner == SELF else self._base(learner) or self._specs["partner"],
            self._specs["judge"],
            split="dev",
            limit=settings.dev_limit,
            partner_options=None if settings.partner in (SELF, BASE) else settings.partner_options.model_dump(),
            judge_options=settings.judge_options.model_dump(),
            concurrency=max(settings.batch, 32),
            timeout=settings.timeout,
            attempts=settings.attempts,
            out=out,
            **self._options,
        )
        return {name: summary[name] for name in ("scored", "unscored", *self.game.metrics)}

    def _partner(self, learner: Learner) -> Policy:
        if self.settings.partner == SELF:
            return learner.policy
        return self._base(learner) or self._load(self._specs["partner"], self.settings.partner_options)

    def _base(self, learner: Learner) -> LocalModel | None:
        if self.settings.partner != BASE:
            return None
        own = {name: value for name, value in self.settings.partner_options if value not in (None, {})}
        return LocalModel(self.settings.model, ModelOptions(**learner.base.options.sampling | own), base_only=True)

    def _load(self, spec: Spec, options: Sampling) -> Policy:
        return load_player(spec, options, self._pace).policy


def _content(spec: Spec | None) -> str | None:
    """Of local weights and of code, which can change under one name. Weights aren't loaded for it."""
    if isinstance(spec, str) and spec.startswith("hf:"):
        return model_content(spec.removeprefix("hf:"))
    if callable(spec) or (spec and spec.startswith("py:")):
        return digest([name_of(spec), fingerprint(agents.load(spec))])
    return None
