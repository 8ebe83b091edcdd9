"""A user's own script may write an episode with only its basic keys. The others follow from run.json."""

from functools import cached_property
from typing import Any, cast

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS, State, Turn, recorders
from social_envs.evaluation.episode import BareEpisode, Episode, TurnRow, checked, key_of, turn_row, unscored_episode
from social_envs.evaluation.playing import begin
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.settings import Judging

_FILLED = Episode.__required_keys__ - {"outcome", "error"}


class Filler:
    def __init__(self, info: RunInfo) -> None:
        self._info = info
        self._outcome_keys = {*info.metrics.values(), *["holder"] * info.paired}

    def filled(self, line: Any) -> Episode:
        """The line with every key. What it says itself always stands."""
        if not isinstance(line, dict):
            raise ValueError("it is no JSON object")
        if self._is_whole(line):
            return cast(Episode, line)
        given = {name: value for name, value in line.items() if value is not None}
        bare = checked(BareEpisode, given)
        outcome = given.get("outcome")
        episode: dict[str, Any] = {"family": self._info.scenarios.get(bare["scenario"], ""), "records": {}}
        episode |= {"outcome": None, "usage": {}, "error": None, "record_faults": {}, "finished": bool(outcome)}
        episode |= {"context": "", "names": {agent: agent for agent in AGENTS}, "cards": {}, "task": {}, "seed": 0}
        if self._game and self._info.plans(key := key_of(bare), episode["family"]):
            begun = begin(self._game, key, self._info.settings.seed)
            episode |= unscored_episode(self._game, key, episode["family"], begun, {})
            writers = recorders(begun.briefs)
            episode["finished"] = bool(outcome) or 0 < len(writers) == len(bare.get("records", {}))
            given["turns"] = _with_marks(self._game, begun, given["turns"])
            if outcome and self._info.paired:
                silent = begun._replace(move=None, records=tuple(Turn(agent, "") for agent in writers))
                outcome = {"holder": self._game.score(silent)["holder"]} | outcome
        if outcome:
            _, *beside_headline = self._info.metrics.values()
            given["outcome"] = outcome | {key: None for key in beside_headline if key not in outcome}
            episode["judging"] = self._judging(outcome.get("judge")).model_dump(mode="json")
        return cast(Episode, episode | given)

    def _is_whole(self, line: dict[str, Any]) -> bool:
        outcome = line.get("outcome")
        if outcome and not (isinstance(outcome, dict) and outcome.keys() >= self._outcome_keys and line.get("judging")):
            return False
        return "outcome" in line and "error" in line and None not in map(line.get, _FILLED)

    def _judging(self, judge: object) -> Judging:
        """The run's own, unless the outcome names another judge."""
        settings = self._info.settings
        return settings.judging if judge in (None, settings.judge) else Judging(judges=(str(judge),))

    @cached_property
    def _game(self) -> Game[Any] | None:
        """None if the run was on a user's own scenarios, of which run.json holds only a digest."""
        run = self._info.settings
        try:
            game = make_game(run.env, **run.model_dump(include={"split", "resample", "max_turns", "reveal"}))
        except UsageError:
            return None
        return game if digest([scenario.to_dict() for scenario in game.scenarios]) == run.scenarios else None


def _with_marks(game: Game[Any], state: State[Any], turns: list[TurnRow]) -> list[TurnRow]:
    """Who saw each turn and which one closed the talk, as far as playing the texts again gives the same talk."""
    for turn in turns:
        if state.move == (turn["agent"], "talk"):
            state = game.advance(state, turn["text"])
    if [turn[:2] for turn in state.turns] != [(turn["agent"], turn["text"]) for turn in turns]:
        return turns
    return [turn_row(played) | turn for played, turn in zip(state.turns, turns, strict=True)]
