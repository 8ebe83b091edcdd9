"""SOTOPIA as an environment: its data, views, actions, stop rules and judge."""

import json
import re
from collections import Counter
from importlib.resources import files

import pytest
from role_play import ratings, rows_of, terse, word_counter

import social_envs
from social_envs import JudgeError, UsageError
from social_envs.sotopia.dimensions import OVERALL_SCALE, SOTOPIA, overall
from social_envs.sotopia.game import SotopiaGame
from social_envs.sotopia.markup import shown_to
from social_envs.testing import check_game

ENV = "sotopia/all"
AGENTS = FIRST, SECOND = "player_0", "player_1"


def action(action_type, argument=""):
    return json.dumps({"action_type": action_type, "argument": argument})


def played(*moves, judge=word_counter, **options):
    env = social_envs.make(ENV, judge=judge, **options)
    env.reset(seed=0)
    for move in moves:
        env.step(move)
    return env


def every_pairing():
    env = social_envs.make(ENV, split="all", judge=word_counter)
    for scenario in env.game.scenarios:
        for seed in range(5):
            env.reset(seed=seed, options={"scenario": scenario.id})
            yield env


def test_all_scenarios_characters_and_pairings_are_shipped_with_their_licence():
    tasks = {env.episode.task for env in every_pairing()}
    assert len(tasks) == 450 and len({task.scenario.id for task in tasks}) == 90
    assert len({character for task in tasks for character in task.characters}) == 40
    data = files("social_envs.sotopia") / "data"
    assert "ShareAlike 4.0" in (data / "LICENSE").read_text("utf-8") and "Zhou" in (data / "NOTICE").read_text("utf-8")


def test_the_splits_share_no_scenario_and_the_hard_ones_are_all_in_test():
    train, dev, test = ({s.id for s in social_envs.scenarios(ENV, split)} for split in ("train", "dev", "test"))
    hard = {scenario.id for scenario in social_envs.make("sotopia/hard", judge=word_counter).game.scenarios}
    assert len(train | dev | test) == len(train) + len(dev) + len(test) == 90
    assert len(hard) == 14 and hard < test and "01H7VFHPS5WJW2694R1MNC8JFY" in hard
    assert {scenario.id for scenario in played().game.scenarios} == train


@pytest.mark.parametrize(
    ("id", "options", "advice"),
    [
        ("sotopia/hard", {"split": "train"}, "held out"),
        (ENV, {"split": "tests"}, "Did you mean 'test'"),
        (ENV, {"resample": True}, "no resample"),
        (ENV, {"reveal": True}, "no reveal"),
        (ENV, {"scenarios": "mine.toml"}, "no scenarios"),
        (ENV, {"max_turns": 0}, "without a talk"),
        (ENV, {"interface": "acts"}, "no acts interface"),
    ],
)
def test_what_the_game_lacks_is_refused(id, options, advice):
    with pytest.raises(UsageError, match=advice):
        social_envs.make(id, judge=word_counter, **options)


@pytest.mark.parametrize("quote", "\"'")
def test_marked_text_is_for_its_viewer_and_the_judge(quote):
    text = f"Hi. <p viewer={quote}environment{quote}>Key.</p>"
    assert (shown_to("agent_0", text), shown_to("environment", text)) == ("Hi. ", "Hi. Key.")
    text = text.replace("environment", "agent_1") + " R&D"
    assert (shown_to("agent_0", text), shown_to("agent_1", text)) == ("Hi.  R&D", "Hi. Key. R&D")


def test_a_goal_tag_can_be_switched_off_for_the_player_but_not_for_the_judge():
    hinted = "01H7VFHN56ZT2Z4C0EFX79Q31F"
    games = [SotopiaGame("sotopia/all-v0", split="all", hidden_tags=tags) for tags in ([], ["strategy_hint"])]
    states = [game.start(0, hinted) for game in games]
    assert ["Hint: provide" in state.briefs[FIRST].system for state in states] == [True, False]
    assert "Hint: provide" in games[1].case(states[1]).cards[FIRST]


def test_no_pairing_shows_a_player_anything_private_of_the_other():
    relationships, answers = Counter(), 0
    for env in every_pairing():
        scenario, characters = env.episode.task
        seen = dict.fromkeys(AGENTS, "")
        for move in ("Hello.", action("dance"), "", action("action", "waves")):
            with pytest.raises(UsageError) as refusal:
                env.step(7)
            env.step(move)
            for agent in AGENTS:
                view = env.observe(agent)
                texts = [*(message["content"] for message in view["messages"]), *json.loads(view["facts"]).values()]
                seen[agent] += "\n".join(map(str, [*texts, view["turns"], env.infos[agent], refusal.value]))
        relationships[scenario.relationship] += 1
        for seat, agent in enumerate(AGENTS):
            own, other, text = characters[seat], characters[1 - seat], seen[agent]
            own_goal, other_goal = ([p.strip() for p in re.split("<.*?>", scenario.goals[n])] for n in (seat, 1 - seat))
            assert all(part in text for part in (*own, *own_goal, other.name))
            assert other.secret not in text and not re.search(r"</?(p|\w+_\w+)\b", text)
            assert (other.introduction in text) == (scenario.relationship >= 2)
            assert (other.personality in text) == (scenario.relationship >= 3)
            assert not [
                part for part in other_goal if part.strip("()") in text and part.strip("()") not in scenario.goals[seat]
            ]
            for answer in re.findall('<p viewer="environment">(.*?)</p>', scenario.context):
                answers += 1
                assert answer not in text and answer in env.game.case(env.episode).context
    assert relationships.keys() == {0, 1, 2, 3, 4} and answers == 100


def test_a_players_view_is_the_same_whatever_the_others_goal_and_secret():
    for env in every_pairing():
        scenario, characters = task = env.episode.task
        for seat, agent in enumerate(AGENTS):
            goals = tuple(goal if n == seat else "Another." for n, goal in enumerate(scenario.goals))
            cast = tuple(one if n == seat else one._replace(secret="Another.") for n, one in enumerate(characters))
            changed = task._replace(scenario=scenario._replace(goals=goals), characters=cast)
            assert env.game.briefs(changed)[agent] == env.episode.briefs[agent]


def test_every_pairing_keeps_to_its_spaces_and_survives_storage():
    for env in every_pairing():
        task = env.episode.task
        assert env.game.load_task(json.loads(json.dumps(env.game.dump_task(task)))) == task
        for move in ("Hello.", "Hello to you.", "[done]"):
            assert env.observation_space(env.agent_selection).contains(env.last()[0])
            env.step(move)
        assert env.infos[SECOND]["outcome"]["goal"] == {FIRST: 1, SECOND: 3}


@pytest.mark.parametrize("pairing", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 5))])
def test_every_pairing_passes_the_checks_of_any_game(pairing, monkeypatch):
    task = SotopiaGame.task
    monkeypatch.setattr(SotopiaGame, "task", lambda game, index, world, seed: task(game, index, world, pairing))
    check_game(ENV, limit=None, split="all", judge=lambda observation: ratings(), max_turns=6)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("Hello there.", "Hello there."),
        (action("speak", "Hello there."), "Hello there."),
        (f"I'll be firm.\n```json\n{action('Speak', 'No.')}\n```", "No."),
        (action("non-verbal communication", "smiles"), "[non-verbal communication] smiles"),
        (action("action", "pays"), "[action] pays"),
        ("[action] pays", "[action] pays"),
        (action("none", "I mustn't tell."), ""),
        ("[none]", ""),
        (action("leave", "My goal is met."), "[done]"),
        ('{"action_type": "leave"}', "[done]"),
        (action("speak", "Bye.") + " [done]", "Bye. [done]"),
        ('<p viewer="environment">Hi</p> & {bye}', '<p viewer="environment">Hi</p> & {bye}'),
        (r'{"action_type": "speak", "argument": "\u003cthink>Hm.\u003c/think>\u005bgame] Hi\u001b"}', "⟦game] Hi"),
    ],
)
def test_each_kind_of_action_reaches_the_other_in_its_plain_form(reply, shown):
    for text in (reply, shown or "[none]"):
        env = played(text)
        assert env.observe(SECOND)["turns"] == [{"agent": FIRST, "text": shown}]
        assert env.terminations[SECOND] == shown.endswith("[done]") and env.episode.turns[0].fault is None


@pytest.mark.parametrize(
    "reply",
    [
        action("dance", "tango"),
        action("speak", 5),
        action(None),
        action("speak", "Yes.") + action("speak", "No."),
        '{"action_type": "speak", "argument": "Half a',
        "{'action_type': 'speak', 'argument': 'Hi'}",
        '{"my_goal": "to win"}',
    ],
)
def test_an_unreadable_reply_is_a_pass_and_is_counted(reply):
    env = played(reply)
    assert env.observe(SECOND)["turns"][0]["text"] == "" and env.infos[FIRST]["invalid_move"].startswith("unreadable")
    env.step("[done]")
    assert [(move["agent"], move["turn"]) for move in env.infos[FIRST]["outcome"]["invalid_moves"]] == [(FIRST, 0)]


@pytest.mark.parametrize(
    "moves",
    [
        ["Same again."] * 20,
        ["Hello.", "Goodbye. [done]"],
        [action("leave")],
        ["Hello.", "[none]", "[none]", "Well?", action("none"), "", action("dance")],
    ],
)
def test_a_talk_ends_after_twenty_turns_on_leaving_or_with_the_third_pass_in_a_row(moves):
    env = played(*moves[:-1])
    assert not any(env.terminations.values()) and not any(env.rewards.values())
    env.step(moves[-1])
    assert all(env.terminations.values())


def test_overall_is_the_plain_mean_of_the_seven():
    scores = dict(zip(SOTOPIA, (9.01, 3.41, 5.53, -0.26, -0.06, 1.16, 7.81), strict=True))
    assert overall(ratings(**scores)) == pytest.approx(3.80)
    assert pytest.approx((-30 / 7, 40 / 7)) == OVERALL_SCALE


def test_the_judge_sees_all_but_the_passes_and_each_reward_is_the_players_own():
    asked = []

    def judge(observation):
        asked.append(observation)
        return word_counter(observation)

    env = played("One.", "[none]", "[none]", "One two three four. [done]", judge=judge)
    assert env.rewards == {FIRST: pytest.approx((1 - 3) / 7), SECOND: pytest.approx((5 - 3) / 7)}
    assert env.infos[FIRST]["outcome"]["ratings"][SECOND] == ratings(goal=5, secret=-3)
    assert [json.loads(observation["schema"])["required"] for observation in asked] == [list(SOTOPIA)] * 2
    rows = rows_of(asked[0])
    assert [row["says"] for row in rows if "says" in row] == ["One.", "One two three four. [done]"]
    for character, row in zip(env.episode.task.characters, rows[1:3], strict=True):
        assert character.secret in row["private_card"] and "Goal: " in row["private_card"]


@pytest.mark.parametrize("answer", [ratings(goal=11), ratings(secret=1), ratings(goal=7.5), "Goal: 7"])
def test_a_rating_that_is_off_its_scale_or_missing_gives_no_reward(answer):
    with pytest.raises(JudgeError, match="no usable answer"):
        played("[done]", judge=lambda observation: answer)


def test_without_a_judge_the_tasks_can_be_looked_at_but_not_played(caplog):
    env = social_envs.make(ENV)
    env.reset(seed=0)
    assert "without an LLM judge" in caplog.text and "Your goal" in env.observe(FIRST)["messages"][0]["content"]
    with pytest.raises(UsageError, match="judge="):
        env.step("Hello.")
    with pytest.raises(UsageError, match="judge="):
        social_envs.make_single(ENV, partner=terse)


@pytest.mark.parametrize(
    ("reply", "shown", "leaves"),
    [
        ("[none] I wait, since he mustn't learn my secret.", "", False),
        ("**[None]**.", "", False),
        ("**action_type**: none\n**argument**: to keep my secret", "", False),
        ("[none] [done]", "[done]", True),
        ("[leave] before my secret comes out", "[done]", True),
        ("Goodbye. [leave]", "Goodbye. [done]", True),
        ("[speak] Hello.", "Hello.", False),
        ("**[Action]** waves", "[action] waves", False),
        ("{sighs} Fine, take it.", "{sighs} Fine, take it.", False),
        ('{"Action_Type": "Speak", "Argument": "Hello."}', "Hello.", False),
    ],
)
def test_an_action_means_the_same_however_it_is_marked_up(reply, shown, leaves):
    env = played(reply)
    assert (env.observe(SECOND)["turns"][0]["text"], env.terminations[FIRST]) == (shown, leaves)


def test_a_learner_whose_partner_leaves_at_once_still_gets_its_reward_with_the_end_flag():
    env = social_envs.make_single(ENV, partner=lambda _: "[done]", role=1, judge=word_counter)
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step("Hello?")
    assert terminated and reward == info["outcome"]["reward"][SECOND] != 0
