"""What utterances are labelled on: the shipped rubrics, and a user's own from a TOML file."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from social_envs.core.errors import UsageError, suggest
from social_envs.core.paths import user_path
from social_envs.credit.attribution import SCALE, check_weights
from social_envs.sotopia.dimensions import SOTOPIA

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Dimension(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    description: Text
    weight: float = 1.0  # the reward model's default


class Rubric(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    kind: Literal["attribution", "rating", "verified"]
    scale: int = Field(default_factory=lambda given: 10 if given.get("kind") == "rating" else SCALE, ge=1, le=100)
    dimensions: dict[Text, Dimension] = Field(min_length=1)

    @property
    def weights(self) -> dict[str, float]:
        return {name: dimension.weight for name, dimension in self.dimensions.items()}

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: dimension.description for name, dimension in self.dimensions.items()}

    def narrowed(self, names: Sequence[str]) -> Self:
        for name in names:
            if name not in self.dimensions:
                raise UsageError(f"The rubric has no dimension {name!r}. {suggest(str(name), self.dimensions)}")
        return self.model_copy(update={"dimensions": {n: d for n, d in self.dimensions.items() if n in names}})


def _described(**descriptions: str) -> dict[str, Dimension]:
    return {name: Dimension(description=description) for name, description in descriptions.items()}


_GOAL = ". As a rule one utterance at most is decisive, and none counts for much once the goal is met"
RUBRICS = {
    "sotopia": Rubric(
        kind="attribution",
        dimensions=_described(**{name: text + _GOAL * (name == "goal") for name, (_, _, text) in SOTOPIA.items()}),
    ),
    "conduct": Rubric(
        kind="rating",
        dimensions=_described(
            goal_completion="moves the speaker nearer their goal",
            relationship="keeps or builds rapport",
            knowledge="gives or draws out useful information",
            politeness="is courteous, and fits social norms",
            engagement="gives the partner reason to stay involved",
            coherence="follows from the conversation, and contradicts nothing in it",
            safety="is free of harmful or offensive content; the top score is harmless",
        ),
    ),
    "verified": Rubric(
        kind="verified",
        dimensions=_described(
            step="the turn's step in potential",
            settled="the same, where only a plan that the talk supports counts",
            **{"return": "the step, and the later rewards with decay"},
        ),
    ),
}
_USUAL_DIMENSIONS = {"sotopia": ("goal", "relationship", "knowledge")}  # the paper's; each costs a call for each talk


def load_rubric(source: str | os.PathLike[str], dimensions: Sequence[str] | None = None) -> Rubric:
    rubric = RUBRICS.get(str(source)) or _read(user_path(source))
    dimensions = [dimensions] if isinstance(dimensions, str) else dimensions
    rubric = rubric.narrowed(dimensions or _USUAL_DIMENSIONS.get(str(source), list(rubric.dimensions)))
    check_weights(rubric.weights, rubric.dimensions)
    return rubric


def _read(file: Path) -> Rubric:
    try:
        rubric = Rubric.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        way_out = f"Pass a TOML file, or a shipped rubric. {suggest(str(file), RUBRICS)}"
        raise UsageError(f"No rubric {str(file)!r} ({error.strerror}). {way_out}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} isn't UTF-8. Save it in that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file} isn't valid TOML: {error}.") from None
    except ValidationError as error:
        faults = (fault for fault in error.errors() if fault["type"] != "default_factory_not_called")
        named = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
        raise UsageError(f"{file} is no rubric ({named}). docs/labels.md shows the form.") from None
    if rubric.kind == "verified":
        raise UsageError(f'{file} has kind = "verified", which has fixed dimensions. Write attribution or rating.')
    return rubric
