"""The rollout engine behind `hf:` agents. docs/local-models.md has a map of it."""
