"""Reading SOTOPIA's own logs."""

import json

import pytest
from sotopia_helpers import ANN, FINN, INTRODUCTION, PERSONALITY, SCORES, TEXT_FORM, TEXTS, full_form

import social_envs
from social_envs import UsageError
from social_envs.core.view import observe
from social_envs.sotopia.game import SotopiaGame
from social_envs.sotopia.logs import read_episodes


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n\n" for row in rows))
        return read_episodes(tmp_path / "log.jsonl")

    return read


@pytest.mark.parametrize("row", [TEXT_FORM, full_form("")])
def test_both_forms_become_finished_episodes_of_the_game(read, row):
    ((id, state, outcome),) = read(row)
    assert id == "one" and state.move is None
    assert [(turn.agent, turn.text) for turn in state.turns] == [(f"player_{n % 2}", t) for n, t in enumerate(TEXTS)]
    assert outcome["reward"] == {"player_0": -1, "player_1": 1}
    assert outcome["ratings"]["player_1"]["goal"] == {"reasoning": "Kept\nit.", "score": 7}
    game = SotopiaGame("sotopia/all-v0")
    assert game.load_task(json.loads(json.dumps(game.dump_task(state.task)))) == state.task
    assert "The oar is fake." in game.case(state).context
    seen = json.dumps(observe(state, "player_0"))
    assert "You have $5." in seen and "She bets." in seen
    assert not [private for private in ("fake", "swim", "Get $9") if private in seen]


@pytest.mark.parametrize(
    ("transcript", "texts"),
    [
        (f'\n\n{FINN} said: "Hello?"\n\n\n\n', ["", "Hello?", "", ""]),
        (f'{ANN} said: "Hi."\n\n{ANN} said: "Hi."', ["Hi.", "", "Hi."]),
        ("\n\n".join([f'{ANN} said: "A"', f'{FINN} said: "B"'] * 11), ["A", "B"] * 11),
        (f'{ANN} said: "{"a" * 5000}"', ["a" * 5000]),
    ],
    ids=["passes at both ends", "a pass left out", "past the turn limit", "past the speech limit"],
)
def test_no_turn_is_lost(read, transcript, texts):
    assert [turn.text for turn in read(TEXT_FORM | {"social_interactions": transcript})[0].state.turns] == texts


@pytest.mark.parametrize(("told", "relationship"), [("", 0), (INTRODUCTION, 2), (f"{INTRODUCTION} {PERSONALITY}", 3)])
def test_the_full_form_tells_the_judge_and_what_the_players_knew_of_each_other(read, told, relationship):
    ((_, state, outcome),) = read(full_form(told))
    assert (outcome["judge"], outcome["scenario"], state.task.scenario.relationship) == (
        "the-judge",
        "E1",
        relationship,
    )


def test_a_shipped_scenario_is_recognised_by_its_text(read):
    known = social_envs.scenarios("sotopia/hard")[0]
    row = TEXT_FORM | {"scenario": known.context, "social_goals": dict(zip((ANN, FINN), known.goals, strict=True))}
    assert read(row)[0].state.task.scenario == known


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rewards": [SCORES, SCORES | {"goal": 11}]}, "goal is 11"),
        ({"rewards": [0.0, 0.0]}, "rewards"),
        ({"social_interactions": "Somebody: hello"}, "no player's turn"),
        ({"agents_background": {ANN: "She bets.", FINN: "He can't swim."}}, "doesn't mark"),
        ({"social_goals": {ANN: "Buy."}}, "same two players"),
        ({"social_interactions": f'{FINN} said: "Hello?"'}, "whose scores are whose"),
    ],
)
def test_a_damaged_episode_is_refused_with_its_line(read, change, cause):
    with pytest.raises(UsageError, match=f"Line 3 of .*{cause}"):
        read(TEXT_FORM, TEXT_FORM | change)


NAMING = {"reasoning": "Agent 1 comments:\ngoal: Ann got nothing from Finn.\nAgent 2 comments:\ngoal: Finn kept it."}


@pytest.mark.parametrize("row", [TEXT_FORM | NAMING, full_form("")])
def test_the_scores_stay_with_their_players_when_a_tool_has_moved_the_keys(read, row):
    moved = {field: dict(reversed(row[field].items())) for field in ("agents_background", "social_goals")}
    assert read(row | moved) == read(row)


def test_an_opening_pass_that_the_log_leaves_out_swaps_no_seats(read):
    ((_, state, _),) = read(TEXT_FORM | NAMING | {"social_interactions": f'{FINN} said: "Hello?"'})
    assert (state.briefs["player_0"].name, [turn.text for turn in state.turns]) == (ANN, ["", "Hello?"])


def test_a_null_field_counts_as_left_out(read):
    assert read(TEXT_FORM | {"raw_messages": None, "experiment_model_name_pairs": None}) == read(TEXT_FORM)


def test_a_log_that_windows_saved_reads_the_same(read, tmp_path):
    (tmp_path / "saved.jsonl").write_text(f"{json.dumps(TEXT_FORM)}\n" * 2, encoding="utf-8-sig", newline="\r\n")
    assert read_episodes(tmp_path / "saved.jsonl") == read(TEXT_FORM, TEXT_FORM)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Can't read"),
        (b"\n", "is empty"),
        (json.dumps([TEXT_FORM]).encode(), "one episode a line"),
        (json.dumps(TEXT_FORM).encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=["missing", "empty", "an array", "UTF-16"],
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "log.jsonl").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read_episodes(tmp_path / "log.jsonl")
