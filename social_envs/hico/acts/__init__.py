"""HICO for numeric algorithms: arrays in, numbered moves out. docs/acts.md describes it."""
