"""The trainers' baselines, as one would write them with transformers and peft alone. None works out any credit."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

import social_envs

Messages = list[dict[str, str]]

ENV = "hico/bounded-quantity"
DIALOGUES, GROUP, MAX_TURNS, MAX_TOKENS, RANK = 16, 4, 4, 32, 8
SAMPLING = {"do_sample": True, "temperature": 1.0, "top_k": 0, "repetition_penalty": 1.0}


def lora() -> LoraConfig:
    return LoraConfig(r=RANK, target_modules="all-linear")


class PlainTrainer:
    """Batched `generate` for each turn, and then one backward pass over the whole talks."""

    def __init__(self, folder: str, max_turns: int = MAX_TURNS) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self.model = get_peft_model(AutoModelForCausalLM.from_pretrained(folder), lora())
        self.optimiser = torch.optim.Adam(self.model.parameters())
        self.envs = [social_envs.make_single(ENV, role=n % 2, max_turns=max_turns) for n in range(DIALOGUES)]
        self.prompts: list[Messages] = []  # of all the replies of the last step

    def step(self, teacher: Callable[[Any], str] | None = None) -> None:
        """With a teacher it imitates, and generates nothing."""
        playing, talks, self.prompts = {env: env.reset()[0] for env in self.envs}, {}, []
        while playing:
            prompts = [seen["messages"] for seen in playing.values()]
            replies = [*map(teacher, playing.values())] if teacher else self._generate(prompts)
            self.prompts += prompts
            for env, prompt, reply in zip(list(playing), prompts, replies, strict=True):
                talks[env] = [*prompt, {"role": "assistant", "content": reply}]
                playing[env], _, over, _, _ = env.step(reply)
                if over:
                    del playing[env]
        batch = _tokens(self.tokenizer, list(talks.values()))
        _learn(self.optimiser, self.model(**batch, labels=batch["input_ids"]).loss)

    def _generate(self, prompts: list[Messages]) -> list[str]:
        batch = _tokens(self.tokenizer, prompts, add_generation_prompt=True)
        written = self.model.generate(
            **batch, max_new_tokens=MAX_TOKENS, pad_token_id=self.tokenizer.pad_token_id, **SAMPLING
        )
        return self.tokenizer.batch_decode(written[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)


def first_step(folder: str) -> None:
    PlainTrainer(folder).step()


def fit_reward_model(folder: str, rows: Sequence[Any], out: str) -> None:
    """One epoch, in which each utterance is read with its own copy of the talk so far."""
    tokenizer, backbone = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    head = torch.nn.Linear(backbone.config.hidden_size, len(rows[0].labels))
    optimiser = torch.optim.AdamW([*backbone.parameters(), *head.parameters()])
    for start in range(0, len(rows), DIALOGUES):
        some = rows[start : start + DIALOGUES]
        talks = [[*row.observation["messages"], {"role": "assistant", "content": row.utterance}] for row in some]
        scores = head(backbone(**_tokens(tokenizer, talks)).last_hidden_state.mean(1)).sigmoid()
        _learn(optimiser, (scores - torch.tensor([list(row.labels.values()) for row in some])).square().mean())
    backbone.save_pretrained(out)


def _tokens(tokenizer: Any, talks: list[Messages], **options: bool) -> Any:
    return tokenizer.apply_chat_template(talks, padding=True, return_tensors="pt", return_dict=True, **options)


def _learn(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
