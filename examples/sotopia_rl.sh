#!/usr/bin/env bash
# Sotopia-RL, from self-play to an evaluated policy. The same command resumes it. docs/sotopia-rl.md explains it.
# Usage: [SIZE=published] [POLICY=NAME] [JUDGE=SPEC] ... bash examples/sotopia_rl.sh [FOLDER]
set -euo pipefail

out=${1:-runs/sotopia-rl}
: "${POLICY:=HuggingFaceTB/SmolLM2-135M-Instruct}"        # the model to train
: "${ENCODER:=distilbert/distilbert-base-uncased}"        # what the reward model is made from
: "${TEACHER:=hf:$POLICY}"                                # plays the episodes that are labelled and cloned
: "${PARTNER:=hf:$POLICY}"                                # in the evaluation
: "${JUDGE:=hf:$POLICY}"
: "${LABELLER:=openai:smollm2@http://127.0.0.1:8080/v1}"  # start its server first

case ${SIZE:=small} in
small) # for two CPU cores
    talks=(--max-turns 4 --max-tokens 128)
    self_play=(--limit 12)
    labels=(--dimension goal --max-tokens 160 --concurrency 1)
    reward=(--holdout 0.25)
    training=(--preset laptop --warm-up 16 --dialogues 64 "${talks[@]}")
    test=(--limit 4 --partner-max-tokens 128)
    ;;
published) # for a GPU, and paid models
    talks=(--max-turns 20 --temperature 1 --judge-temperature 0)
    self_play=(--repeats 5)
    labels=(--dimension goal --dimension relationship --dimension knowledge)
    reward=(--epochs 30 --learning-rate 1e-5 --lora 8)
    training=(--preset published)
    test=(--repeats 5 --partner-temperature 1)
    ;;
*) echo "No size $SIZE. Set SIZE to small or published." >&2 && exit 2 ;;
esac

# Status 1 says that some episodes are unscored, or some labels missing. They are counted, and later steps skip them.
allowing_gaps() { "$@" || { status=$? && [ $status = 1 ] || exit $status; }; }

evaluate() {
    allowing_gaps social-envs eval sotopia/all --judge "$JUDGE" "${talks[@]}" "$@"
}

echo "== 1. Self-play on the train split, rated by the judge"
evaluate --split train --agent "$TEACHER" --partner self "${self_play[@]}" --out "$out/self-play"

echo "== 2. A label for each utterance"
allowing_gaps social-envs label "$out/self-play" --labeller "$LABELLER" "${labels[@]}" --out "$out/labels"

echo "== 3. A reward model"
[ -f "$out/reward/reward_model.json" ] || # kept even if step 2 has just found more labels
    social-envs train reward-model "$out/labels" --model "$ENCODER" "${reward[@]}" --out "$out/reward"

echo "== 4. Behaviour cloning, then GRPO on the reward model"
social-envs train sotopia-rl sotopia/all --model "$POLICY" --episodes "$out/self-play" --reward-model "$out/reward" \
    --dev-every 0 "${training[@]}" --out "$out/policy"

echo "== 5. Before and after on the test split, rated by the judge and never by the reward model"
evaluate --agent "hf:$POLICY" --partner "$PARTNER" "${test[@]}" --out "$out/before"
evaluate --agent "hf:$out/policy" --partner "$PARTNER" "${test[@]}" --out "$out/after"
social-envs compare "$out/before" "$out/after"
