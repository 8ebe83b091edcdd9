"""Does a reward model that learnt from verified credit pick better utterances? docs/reward-models.md has the figures.

python benchmarks/verified_reward_model.py --policy hf:FOLDER --out runs/verified

The policy plays resampled train and dev scenarios. Its talks are labelled with verified credit, and a reward model is
trained on the former and measured on the latter. Then the policy plays the test split, plainly and as best-of-N.
The same command resumes. Without --policy, a mix of `scripted` and `random` plays.
"""

import argparse
from pathlib import Path
from random import Random

import social_envs
from social_envs.agents.best_of_n import BestOfN
from social_envs.cli import printing
from social_envs.cli.labelling import print_report
from social_envs.core.policy import InstantPolicy
from social_envs.credit.attribution import DECAY
from social_envs.labelling import label
from social_envs.training.reward_model import EPOCHS, MODEL, train_reward_model


class Erratic(InstantPolicy):
    """Says what `scripted` would in a third of its turns, and else what `random` would. It records what was agreed."""

    def __init__(self):
        self.skilled, self.random = social_envs.agents.load("scripted"), social_envs.agents.load("random")

    def __call__(self, observation):
        errs = observation["phase"] == "talk" and Random(f"erratic {observation['seed']}").random() > 1 / 3
        return (self.random if errs else self.skilled)(observation)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--policy", metavar="SPEC", help="the weak policy")
    parser.add_argument("--probe", metavar="SPEC", default="scripted", help="who is probed; `own` for the policy")
    parser.add_argument("--env", default="hico/all")
    parser.add_argument("--encoder", default=MODEL)
    parser.add_argument("--repeats", type=int, default=4, help="of each train task")
    parser.add_argument("--dev-repeats", type=int, default=4)
    parser.add_argument("--test-repeats", type=int, default=1)
    parser.add_argument("--split", default="test", help="of the comparison; use dev while tuning")
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--dtype", help="of training; bfloat16 is faster on a CPU that has it")
    parser.add_argument("--decay", type=float, default=DECAY)
    parser.add_argument("--n", type=int, default=8)
    parser.add_argument("--max-turns", type=int, default=20)
    parser.add_argument("--max-tokens", type=int, help="of the policy's utterances")
    parser.add_argument("--out", type=Path, default=Path("runs/verified-reward-model"))
    args = parser.parse_args()
    policy = social_envs.agents.load(args.policy or Erratic(), max_tokens=args.max_tokens)

    def play(name, agent, **options):
        run = social_envs.evaluate(args.env, agent, max_turns=args.max_turns, out=args.out / name, **options)
        print(f"{name}: success {run['success']['mean']:.1%}, {run['scored']} of {run['tasks']} scored", flush=True)
        return args.out / name

    label_sets, probe = [], policy if args.probe == "own" else args.probe
    for split, repeats in ("train", args.repeats), ("dev", args.dev_repeats):
        run = play(split, policy, split=split, repeats=repeats, resample=True)
        labelled = label(run, rubric="verified", probe=probe, decay=args.decay)
        print(f"{split}: {labelled['utterances']} utterances, {labelled['missing']} labels missing", flush=True)
        label_sets.append(labelled["folder"])

    folder, tuning = args.out / "reward-model", {"epochs": args.epochs, "learning_rate": args.learning_rate}
    print_report(train_reward_model(label_sets, folder, args.encoder, dtype=args.dtype, **tuning)["report"])

    players = {"plain": policy, f"best-of-{args.n}": BestOfN(policy, folder, args.n)}
    runs = [
        play(f"{args.split}-{name}", player, split=args.split, repeats=args.test_repeats)
        for name, player in players.items()
    ]
    printing.comparison(*runs, social_envs.compare(*runs))


if __name__ == "__main__":
    main()
