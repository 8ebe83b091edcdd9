"""Wrappers around the PettingZoo environments."""

from social_envs.wrappers.single_agent import SingleAgent

__all__ = ["SingleAgent"]
