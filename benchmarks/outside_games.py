"""Whether PaCPO and TRL's GRPO raise a tiny model's reward on CaSiNo and MultiWOZ.

    python benchmarks/outside_games.py [--out runs/outside-games] [--split test]

For each game, an untrained model learns the basics by SFT. Each method then starts from that model, trains all its
weights on as many dialogues of the train split, and is compared with it task by task, against the default partner.
Choose settings with --split dev. Finished steps are kept, so the command resumes; other settings need another --out.
"""

import argparse
from pathlib import Path

import torch
from small_model import make_small_model
from tables import print_table
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig

import social_envs
from social_envs.training import train
from social_envs.training.trl_adapter import TalkTrainer

SFT_DIALOGUES = {"casino/negotiation": 1600, "multiwoz/recommendation": 3200}
GAME = {"resample": True, "max_turns": 12}
MAX_TOKENS, GROUP, BATCH = 96, 8, 16
OURS = GAME | {"max_tokens": MAX_TOKENS, "batch": BATCH, "rank": 0, "epochs": 1, "dev_every": 0, "recompute": False}


def with_sft(id: str, model: Path, out: Path) -> None:
    train("sft", id, model=model, out=out, dialogues=SFT_DIALOGUES[id], minibatch=4, lr=1e-3, **OURS)


def with_pacpo(id: str, model: Path, out: Path, args: argparse.Namespace) -> None:
    train("pacpo", id, model=model, out=out, dialogues=args.dialogues, group=GROUP, minibatch=BATCH, lr=args.lr, **OURS)


def with_trl(id: str, model: Path, out: Path, args: argparse.Namespace) -> None:
    if (out / "training.json").exists():
        return
    config = GRPOConfig(
        str(out),
        max_steps=args.dialogues // BATCH,
        per_device_train_batch_size=BATCH,
        num_generations=GROUP,
        max_completion_length=MAX_TOKENS,
        learning_rate=args.lr,
        lr_scheduler_type="constant",
        save_steps=10,
        save_total_limit=1,
        activation_checkpointing=False,
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
    )
    trainer = TalkTrainer(id, str(model), config, **GAME)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(out))
    trainer.save_model()


def evaluated(id: str, model: Path, args: argparse.Namespace) -> Path:
    out = model.with_name(f"{model.name}-on-{args.split}")
    options = {"split": args.split, "limit": args.limit, "max_turns": GAME["max_turns"], "max_tokens": MAX_TOKENS}
    social_envs.evaluate(id, f"hf:{model}", concurrency=64, out=out, **options)
    return out


def change(figures: dict) -> list[str]:
    difference = "{mean:+.3f} [{low:+.3f}, {high:+.3f}]".format(**figures["difference"])
    return [f"{figures['first']['mean']:.3f}", f"{figures['second']['mean']:.3f}", difference]


def rows(id: str, args: argparse.Namespace) -> list[list]:
    folder, found = args.out / id.partition("/")[0], []
    with_sft(id, make_small_model(folder / "untrained", [id]), folder / "sft")
    before = evaluated(id, folder / "sft", args)
    for name, method in {"PaCPO": with_pacpo, "TRL": with_trl}.items():
        method(id, folder / "sft", folder / name.lower(), args)
        result = social_envs.compare(before, evaluated(id, folder / name.lower(), args))
        reward, success = (change(result["metrics"][metric]) for metric in ("reward", "success"))
        found.append([f"`{id}`", name, result["pairs"], *reward, *success])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/outside-games"))
    parser.add_argument("--ids", nargs="+", default=list(SFT_DIALOGUES), choices=SFT_DIALOGUES)
    parser.add_argument("--dialogues", type=int, default=960, help="that each method trains on")
    parser.add_argument("--lr", type=float, default=1e-4, help="of both methods")
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--limit", type=int, help="scenarios to evaluate on; all by default")
    args = parser.parse_args()

    changes = [name for metric in ("Reward", "Success") for name in (f"{metric} before", "After", "Difference [95%]")]
    table = [row for id in args.ids for row in rows(id, args)]
    print_table(["Game", "Method", f"{args.split.title()} tasks", *changes], table)


if __name__ == "__main__":
    main()
