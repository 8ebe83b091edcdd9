"""Play one paired batch through the engine, batched `generate` and transformers' continuous batching.

The batch is PaCPO's: each scenario in both worlds, two samples of each, a probe of the tested seat after every round,
and both records at the end. The engine plays it for real. The other two are then made to write the very same tokens
for the very same prompts, so all three do equal work. They aren't charged for tokenising, sampling or the grammar.
A message that reaches the token limit is passed on, where the game would drop it, or weak models would talk of nothing.
"""

import argparse
import asyncio
import copy
import itertools
import time
from collections.abc import Awaitable, Callable
from statistics import mean
from typing import Any

import torch
from rollout_baselines import BatchedGenerate, ContinuousBatching
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config

from social_envs import agents
from social_envs.agents.engine.devices import pick_device, pick_dtype
from social_envs.agents.engine.matmul import fastest_forward, store_by_column
from social_envs.agents.engine.sample import Sample
from social_envs.agents.local import LocalModel
from social_envs.agents.options import ModelOptions
from social_envs.core.policy import Observation, ask
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS
from social_envs.core.view import observe

QWEN3_8B = {
    "vocab_size": 151_936,
    "hidden_size": 4096,
    "intermediate_size": 12_288,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40_960,
}

Key = tuple[int, int, str]  # of a call: the talk, the turns and records so far, and talk, record or probe
Answer = Callable[[Key, Observation], Awaitable[str]]


async def play(answer: Answer, args: argparse.Namespace) -> None:
    """Every talk goes at its own pace, and none waits for a probe."""
    game = make_game("hico/all", split="train", max_turns=args.turns)
    partner = None if args.partner == "self" else agents.load(args.partner)

    async def talk(number: int, scenario: int, world: int) -> None:
        index, tested = scenario * len(game.scenarios) // args.scenarios, AGENTS[scenario % 2]
        state = game.begin(game.task(index, world, args.seed), seed=args.seed * 1000 + number)
        while move := state.move:
            observation = observe(state, move.agent)
            if partner and move.agent != tested:
                reply = await ask(partner, observation)
            else:
                reply = await answer((number, len(state.turns) + len(state.records), move.phase), observation)
            state = game.advance(state, str(reply))
            round_over = move.phase == "talk" and (move.agent != tested or state.move.phase == "record")
            if round_over and any(turn.agent == tested for turn in state.turns):
                tasks.create_task(answer((number, len(state.turns), "probe"), observe(state, tested, probe=True)))

    async with asyncio.TaskGroup() as tasks:
        for number, (scenario, world, _) in enumerate(itertools.product(range(args.scenarios), (0, 1), range(2))):
            tasks.create_task(talk(number, scenario, world))


def timed(name: str, work: Awaitable[None]) -> float:
    start, cpu_start = time.perf_counter(), time.process_time()
    asyncio.run(work)
    seconds = time.perf_counter() - start
    print(f"{name:<22}{seconds:7.1f} s ({time.process_time() - cpu_start:.1f} s of CPU)", flush=True)
    return seconds


def record(policy: LocalModel, args: argparse.Namespace) -> tuple[dict[Key, Sample], float]:
    samples = {}

    async def answer(key: Key, observation: Observation) -> str:
        samples[key] = await policy.reply(observation)
        return samples[key]

    return samples, timed("engine", play(answer, args))


def replay(system: BatchedGenerate | ContinuousBatching, samples: dict[Key, Sample], args: argparse.Namespace) -> float:
    async def answer(key: Key, observation: Observation) -> str:
        sample = samples[key]
        written = await system.write(sample.prompt_ids, sample.token_ids)
        assert written == sample.token_ids, f"{system.name} wrote other tokens"
        return sample

    with system:
        asyncio.run(system.write(list(range(9, 40)), [9, 9]))  # warm up, as the engine does when it loads
        return timed(system.name, play(answer, args))


def describe(samples: dict[Key, Sample]) -> None:
    prompts, written = (sum(s.usage[kind] for s in samples.values()) for kind in ("prompt_tokens", "completion_tokens"))
    forced = written - sum(len(sample.choices) for sample in samples.values())
    print(f"{len(samples)} calls, {prompts:,} prompt tokens, {written:,} written ({forced:,} forced by the grammar)")
    probes = [sample for (_, _, kind), sample in samples.items() if kind == "probe"]
    records = [sample.prompt_ids for (_, _, kind), sample in samples.items() if kind == "record"]
    mid_talk = [probe for probe in probes if probe.prompt_ids not in records]  # the last shares the record's reading
    for name, group in ("probes", probes), ("of them in mid-talk", mid_talk):
        if group:
            whole, cached = (mean(probe.usage[kind] for probe in group) for kind in ("prompt_tokens", "cached_tokens"))
            print(f"{len(group)} {name}, reading {whole - cached:.1f} of {whole:.1f} prompt tokens on average")


def stock_model(args: argparse.Namespace) -> Any:
    device = pick_device(args.device)
    dtype = pick_dtype(device, args.dtype)
    if not args.qwen3_8b_shape:
        return AutoModelForCausalLM.from_pretrained(
            args.model, dtype=dtype, device_map=device, use_kernels=False
        ).requires_grad_(False)
    torch.manual_seed(args.seed)
    with device:
        return AutoModelForCausalLM.from_config(Qwen3Config(**QWEN3_8B), dtype=dtype).eval().requires_grad_(False)


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
    parser.add_argument("--qwen3-8b-shape", action="store_true", help="random weights, with the tokenizer of --model")
    parser.add_argument("--device", help="such as cpu or cuda; by default the best there is")
    parser.add_argument("--dtype", help="float32, bfloat16 or float16; by default as for an hf: agent")
    parser.add_argument("--partner", default="self", help="the model itself, or a spec such as scripted:reticent")
    parser.add_argument("--scenarios", type=int, default=2, help="four talks each")
    parser.add_argument("--turns", type=int, default=8, help="of both seats together")
    parser.add_argument("--max-tokens", type=int, default=40, help="of a message")
    parser.add_argument("--seed", type=int, default=0, help="of the talks")
    parser.add_argument("--same-kernel", action="store_true", help="lend the baselines the engine's CPU matrix kernel")
    parser.add_argument("--engine-only", action="store_true", help="leave the baselines out")
    return parser


def main() -> None:
    args = arguments().parse_args()
    model, options = stock_model(args), ModelOptions(max_tokens=args.max_tokens)
    print(f"{model.num_parameters():,} weights, {model.dtype}, {model.device}, {torch.get_num_threads()} threads")
    engines_model = copy.deepcopy(model) if model.device.type == "cpu" else model
    store_by_column(engines_model)  # as when an hf: agent loads it
    policy = LocalModel.from_model(engines_model, AutoTokenizer.from_pretrained(args.model), options)
    samples, engine = record(policy, args)
    policy.engine.free_cache()
    describe(samples)
    if args.engine_only:
        return
    if args.same_kernel:
        model = engines_model
        for layer in model.modules():
            layer.forward = fastest_forward(layer)
    best = min(replay(system(model), samples, args) for system in (BatchedGenerate, ContinuousBatching))
    print(f"The engine is {best / engine:.2f}× as fast as the faster of the two.")


if __name__ == "__main__":
    main()
