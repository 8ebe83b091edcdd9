"""The game `disguised/all`: the train split of hico/all under ever new names, words and scales.

A model that starts from nothing would learn the 96 situations by heart. In disguise, it has to learn to read them.
"""

import re
from dataclasses import replace
from random import Random
from typing import Any

import social_envs
from social_envs.hico.game import HicoGame, Task
from social_envs.hico.scale import Scale
from social_envs.hico.scenario import Scenario

ID = "disguised/all"
SWAPPED_WORDS = 0.5  # the share of a story's longer words that give way to others
STEPS = (1, 1, 1, 1, 2, 5, 5, 10, 10, 20, 25, 50, 100)
_LONG_WORD = re.compile(r"(?<![{.\w])[a-z]{5,}\b")


class Disguised(HicoGame):
    def __init__(self, id: str, **options: Any) -> None:
        super().__init__("hico/all", **options | {"split": "train", "resample": True})
        self.id = id
        stories = " ".join(f"{scenario.context} {' '.join(scenario.cards)}" for scenario in self.scenarios)
        self._words = sorted(set(_LONG_WORD.findall(stories)))
        self._names = sorted({name.lower() for scenario in self.scenarios for name in scenario.setting.names})

    def task(self, index: int, world: int, seed: int) -> Task:
        rng, scenario = Random(seed), self.scenarios[index]
        names = tuple(self._coined(rng, self._names).capitalize() for _ in range(2))
        public, scale = self._public(rng, scenario)

        def retold(story: str) -> str:
            for old, new in zip(scenario.setting.names, names, strict=True):
                story = story.replace(old, new)
            if "unit" in public:
                story = story.replace(scenario.setting.unit, public["unit"])
            return _LONG_WORD.sub(lambda w: rng.choice(self._words) if rng.random() < SWAPPED_WORDS else w[0], story)

        if names[0] == names[1]:
            return super().task(index, world, seed)
        setting = replace(scenario.setting, names=names, **public)
        cards = tuple(map(retold, scenario.cards))
        scenario = replace(scenario, context=retold(scenario.context), setting=setting, cards=cards, scale=scale)
        return Task(scenario.resampled(rng), world)

    def _public(self, rng: Random, scenario: Scenario) -> tuple[dict[str, Any], Scale]:
        setting, scale = scenario.setting, scenario.grid()
        public: dict[str, Any] = {
            name: article + self._phrase(rng, longest) + ending
            for name, article, longest, ending in (
                ("unit", "", 1, "s"),
                ("operation", "", 2, ""),
                ("authority", "the ", 2, ""),
                ("resource", "", 2, ""),
            )
            if hasattr(setting, name)
        }
        if hasattr(setting, "items"):
            items = tuple(dict.fromkeys(self._phrase(rng, 2) for _ in setting.items))
            return {"items": items if len(items) == len(setting.items) else setting.items}, scenario.scale
        if setting.timed:
            shift = 30 * rng.randint(-(scale.min - 5 * 60) // 30, max(0, 23 * 60 - scale.max) // 30)
            return public, Scale(scale.min + shift, scale.max + shift, scale.step)
        step, shift = rng.choice(STEPS), rng.randint(0, 12)
        if hasattr(setting, "total"):
            public["total"] = (setting.total // scale.step + 2 * shift) * step
        return public, Scale(*((end // scale.step + shift) * step for end in (scale.min, scale.max)), step)

    def _phrase(self, rng: Random, longest: int) -> str:
        return " ".join(self._coined(rng, self._words) for _ in range(rng.randint(1, longest)))

    def _coined(self, rng: Random, words: list[str]) -> str:
        first, second = rng.choice(words), rng.choice(words)
        return first[: rng.randint(2, 4)] + second[-rng.randint(2, 4) :]


social_envs.register(ID, Disguised)
