"""HICO: two players with private conditions settle a plan, in two worlds that differ in one hidden fact."""
