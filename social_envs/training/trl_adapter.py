"""TRL's `GRPOTrainer` on whole talks. TRL keeps the batches, advantages, loss and optimiser; the engine samples."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from social_envs import agents
from social_envs.core.errors import UsageError, needs_extra
from social_envs.core.outcome import RULES
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS
from social_envs.core.waiting import together, wait_for
from social_envs.evaluation.episode import TaskKey, tested_roles
from social_envs.evaluation.files import Folder
from social_envs.evaluation.lineup import Spec, load_panel, load_player
from social_envs.evaluation.overlap import history, scenario_name
from social_envs.evaluation.settings import SELF, Pace, Sampling
from social_envs.evaluation.training_report import FORMAT, INFO
from social_envs.factory import check_player

with needs_extra("trl", "Training with TRL"):
    import torch
    from datasets import Dataset  # type: ignore[import-untyped]
    from peft import PeftModel
    from trl.trainer.grpo_config import GRPOConfig
    from trl.trainer.grpo_trainer import GRPOTrainer
    from trl.trainer.utils import disable_dropout_in_model

    from social_envs.agents.engine.loading import NO_HUB_CODE
    from social_envs.agents.engine.weights import sharing_weights
    from social_envs.agents.local import LocalModel
    from social_envs.agents.options import ModelOptions
    from social_envs.training.table import Recorded, Table
    from social_envs.training.trl_rows import Row

_LOG = logging.getLogger("social_envs")
_FIXED = {  # settings of TRL's that would be ignored, or would train something else than was sampled
    "top_p": 1.0,
    "top_k": 0,
    "min_p": None,
    "repetition_penalty": 1.0,
    "generation_kwargs": None,
    "mask_truncated_completions": False,
    "use_vllm": False,
    "entropy_coef": 0.0,
    "use_adaptive_entropy": False,
    "world_size": 1,
}


class TalkTrainer(GRPOTrainer):
    """docs/trl.md explains the arguments. Any others, such as `peft_config`, go to `GRPOTrainer`."""

    args: GRPOConfig
    model: Any

    def __init__(
        self,
        id: str,
        model: Any,
        args: GRPOConfig,
        partner: Spec = agents.DEFAULT_PARTNER,
        judge: Spec | Sequence[Spec] = RULES,
        *,
        split: str | None = None,
        scenarios: str | os.PathLike[str] | None = None,
        resample: bool = False,
        max_turns: int = 20,
        partner_options: Mapping[str, Any] | None = None,
        judge_options: Mapping[str, Any] | None = None,
        **trainer_options: Any,
    ) -> None:
        _check(args)
        if "eval_dataset" in trainer_options:
            raise UsageError("TalkTrainer takes no eval_dataset. Pass trainer.policy to social_envs.evaluate instead.")
        self.game = make_game(id, split=split, scenarios=scenarios, resample=resample, max_turns=max_turns)
        check_player(self.game, partner)
        pace = Pace.of(concurrency=1, timeout=ModelOptions.timeout, attempts=ModelOptions.attempts)
        self._partner = None if partner == SELF else load_player(partner, Sampling.of(**partner_options or {}), pace)
        self._judging, self._judge = load_panel(judge, judge_options, False, pace, self.game)
        self._rows: dict[tuple[int, ...], Row] = {}  # by their tokens, since TRL shuffles and splits a batch
        self._has_scored = False
        # A rollout function is given no column but the prompt, so the prompt names the task.
        tasks = product((s.id for s in self.game.scenarios), range(self.game.worlds), tested_roles(self.game))
        prompts = Dataset.from_dict({"prompt": [json.dumps(task) for task in tasks]})
        if len(prompts) * args.num_generations < (args.generation_batch_size or 0):
            raise UsageError(f"{id} has {len(prompts)} tasks, too few for one batch. Raise num_generations.")
        model = os.fspath(model) if isinstance(model, os.PathLike) else model
        if isinstance(model, str) or args.beta:  # TRL then loads the model, or perhaps its reference
            own_choices: Any = args.model_init_kwargs or {}
            args.model_init_kwargs = NO_HUB_CODE | {"trust_remote_code": args.trust_remote_code} | own_choices
        super().__init__(model, game_reward, args, prompts, rollout_func=self._roll_out, **trainer_options)
        self.aux_loss_enabled = False  # a router's balance isn't worked out from talks
        disable_dropout_in_model(self.model)  # or the loss would see another policy than the one that played
        own = (scenario_name(self.game.id, scenario.id) for scenario in self.game.scenarios)
        self._trained_on = sorted(history(f"hf:{self.model.name_or_path}").union(own))

    @cached_property
    def policy(self) -> LocalModel:
        """The model as an agent. It follows the live weights, and keeps to eval mode."""
        trained = self.accelerator.unwrap_model(self.model)
        view = sharing_weights(trained.get_base_model() if isinstance(trained, PeftModel) else trained)
        vars(view).pop("forward", None)  # TRL's patch, which would call the model in training instead of this view
        extra = {"chat_template_kwargs": self.args.chat_template_kwargs or {}}
        options = ModelOptions(self.args.temperature, self.args.max_completion_length, extra)
        return LocalModel.from_model(view, self.processing_class, options)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """The folder also says what was trained on, so that an evaluation on the same scenarios can warn."""
        super().save_model(output_dir, _internal_call)
        info = {"format": FORMAT, "settings": {"method": "trl", "env": self.game.id}, "inputs": {}, "result": None}
        Folder(str(output_dir or self.args.output_dir)).save_json(INFO, info | {"trained_on": self._trained_on})

    def compute_loss(self, *args: Any, **options: Any) -> Any:
        """TRL has no public hook for scoring tokens, and a version that passed ours by would train off-policy."""
        self._has_scored = False
        loss = super().compute_loss(*args, **options)
        if not self._has_scored:
            raise UsageError("This version of TRL scores tokens in a way that we can't replace. Install trl 1.21.")
        return loss

    def _roll_out(self, prompts: list[str], trainer: GRPOTrainer) -> dict[str, list[Any]]:
        """One row for each prompt, in order. TRL has repeated each prompt already, once for each of its group."""
        policy = self.policy
        rows, rewards = zip(*wait_for(together(self._talk(policy, *job) for job in enumerate(prompts))), strict=True)
        policy.engine.free_cache()  # leave the memory to the backward pass
        self._rows = {tuple(row.token_ids): row for row in rows}
        self._log_metric("talks/unscored", rewards.count(None) / len(rows))
        self._log_metric("talks/split", sum(len(row.sequences) > 1 for row in rows) / len(rows))
        columns = [row.for_trl() for row in rows]
        return {key: [column[key] for column in columns] for key in columns[0]} | {"talk_reward": list(rewards)}

    async def _talk(self, policy: LocalModel, number: int, prompt: str) -> tuple[Row, float | None]:
        scenario, world, role = json.loads(prompt)
        key = TaskKey(scenario, world, role, repeat=self._step)  # so a task that comes up again is drawn afresh
        # A group shares its task, and so its seeds. The number of the row sets each talk's randomness apart.
        learner, partner = Recorded(policy, number), Recorded(self._partner.policy if self._partner else policy, number)
        episode, _ = await Table(self.game, partner, self._judge, self._judging, self.args.seed).play(key, learner)
        eos = policy.tokenizer.eos_token_id
        if episode["outcome"] is None:
            _LOG.warning("A talk in %s is unscored, and isn't trained on. %s", key.scenario, episode["error"])
            return Row.of([], eos), None
        return Row.of(learner.samples, eos), self.game.rewards(episode["outcome"])[AGENTS[key.role]]

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: torch.Tensor, attention_mask: torch.Tensor, logits_to_keep: int, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor, None]:
        """TRL's own would read a row as one sequence, and score a record without the grammar it was sampled under."""
        rows = [self._rows[tuple(ids[seen == 1].tolist())] for ids, seen in zip(input_ids, attention_mask, strict=True)]
        self._has_scored = True
        with self.accelerator.autocast():
            scores = [row.scores(model, logits_to_keep, input_ids.device) for row in rows]
        return torch.stack([s.logprobs for s in scores]), torch.stack([s.entropies for s in scores]), None


def game_reward(talk_reward: list[float | None], **_: Any) -> list[float | None]:
    """TRL leaves a None out of its group's baseline."""
    return talk_reward


def _check(args: GRPOConfig) -> None:
    if not args.temperature > 0:
        raise UsageError(f"temperature is {args.temperature}, so a group's talks wouldn't differ. Pass one above 0.")
    for name, only in _FIXED.items():
        if getattr(args, name) != only:
            raise UsageError(f"{name} is {getattr(args, name)!r}, which TalkTrainer can't follow. Leave it at {only}.")
