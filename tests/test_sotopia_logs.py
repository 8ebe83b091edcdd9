"""Reading SOTOPIA's own logs. These small ones are model-written, in the two published forms."""

import json

import pytest

import social_envs
from social_envs import UsageError
from social_envs.core.view import observe
from social_envs.sotopia.dimensions import SOTOPIA
from social_envs.sotopia.game import SotopiaGame
from social_envs.sotopia.logs import read_episodes

ANN, FINN = "Ann Lee", "Finn O'Hara"
INTRODUCTION, PERSONALITY = f"{FINN} is a 50-year-old male sailor. He/him pronouns.", "Finn is gruff."
TRANSCRIPT = [
    f'{ANN} said: "Hello.\n\n\n\nShe said: "sell", so I came."',
    f"{FINN}: [non-verbal communication] nods",
    "",
    f"{FINN}: [action] lifts the oar",
    f"{ANN}: left the conversation",
]
TEXTS = [
    'Hello.\n\n\n\nShe said: "sell", so I came.',
    "[non-verbal communication] nods",
    "",
    "[action] lifts the oar",
    "[done]",
]
SCORES = dict.fromkeys(SOTOPIA, 0.0)
TEXT_FORM = {
    "episode_id": "one",
    "scenario": 'Two people at a B&B. <p viewer="environment">The oar is fake.</p>',
    "codename": "oar",
    "agents_background": {
        ANN: f"{ANN} is a 30-year-old female vet. Personality and values description: Kind. Ann's secrets: She bets.",
        FINN: f"{INTRODUCTION} Personality and values description: {PERSONALITY} Finn's secrets: He can't swim.",
    },
    "social_goals": {ANN: "Buy the oar (<extra_info>You have $5.</extra_info>)", FINN: "Get $9."},
    "social_interactions": "\n\n".join(TRANSCRIPT),
    "reasoning": "Environment comments:\nAgent 1 comments:\ngoal: No oar.\nAgent 2 comments:\ngoal: Kept\nit.\n",
    "rewards": [SCORES | {"goal": 2.0, "secret": -9.0, "overall_score": -1.0}, SCORES | {"goal": 7.0}],
}


def full_form(told):
    actions = [f'said: "{TEXTS[0]}"', TEXTS[1], "did nothing", TEXTS[3], "left the conversation"]
    turns = [
        [
            ["Environment", ANN, told],
            *(
                [name, "Environment", action if seat == n % 2 else "did nothing"]
                for seat, name in enumerate((ANN, FINN))
            ),
        ]
        for n, action in enumerate(actions)
    ]
    models = ["the-judge", "first", "second"]
    raw = [*turns, [["Environment", ANN, "Turn #4"]]]
    return TEXT_FORM | {"environment_id": "E1", "experiment_model_name_pairs": models, "raw_messages": raw}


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
        (f'{FINN} said: "Hello?"\n\n\n\n', ["", "Hello?", "", ""]),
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
    ],
)
def test_a_damaged_episode_is_refused_with_its_line(read, change, cause):
    with pytest.raises(UsageError, match=f"Line 3 of .*{cause}"):
        read(TEXT_FORM, TEXT_FORM | change)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="Can't read"):
        read_episodes(tmp_path / "none.jsonl")
