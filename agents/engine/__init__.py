"""The rollout engine behind `hf:` agents. docs/architecture.md has a map of it."""
