"""Train a model on whole talks with TRL's GRPO. Usage: python examples/trl_grpo.py [MODEL] [STEPS]"""

import sys

import torch
from peft import LoraConfig
from trl import GRPOConfig

import social_envs
from social_envs.training.trl_adapter import TalkTrainer

model = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 100
gpu = torch.cuda.is_available()

args = GRPOConfig("runs/trl", max_steps=steps, learning_rate=1e-4, max_completion_length=48, use_cpu=not gpu, bf16=gpu)
lora = LoraConfig(r=16, target_modules="all-linear")
trainer = TalkTrainer("hico/bounded-quantity", model, args, resample=True, max_turns=6, peft_config=lora)
trainer.train()
trainer.save_model()

print(social_envs.evaluate("hico/bounded-quantity", "hf:runs/trl", max_turns=6, max_tokens=48)["reward"])
