"""Each peer's side of a comparison. These modules run in the peer's own environment, without social_envs."""
