import json
import shutil

import pytest
from mock_server import completion, error
from run_helpers import cli, lines

import social_envs
from social_envs import UsageError
from social_envs.core.state import AGENTS
from social_envs.labelling import LabelSet, label
from social_envs.sotopia.dimensions import SOTOPIA
from social_envs.wrappers import ProbeShaping, SingleAgent

ENV = "hico/bounded-quantity"
SCORES = dict.fromkeys(SOTOPIA, 0) | {"goal": 9, "relationship": -3, "knowledge": 6}
OWN_RUBRIC = """kind = "rating"
scale = 4

[dimensions.json]
description = "Spricht höflich"
weight = 2

[dimensions."asks well"]
description = "asks a question"
"""


class Model:
    """A labeller that gives the asked keys 1, 3, 0, 2, 1, ... and keeps what it was shown."""

    def __init__(self, fails=lambda prompt: False):
        self.prompts, self.fails = [], fails

    def __call__(self, observation):
        self.prompts.append(prompt := "\n".join(message["content"] for message in observation["messages"]))
        request = json.loads(observation["messages"][1]["content"].partition("\n\n")[0].splitlines()[-1])
        if self.fails(prompt):
            return "I would give it 7 on a scale of 0-10."
        if "keys" not in request:
            return json.dumps({"reasoning": "It settled it.", "turn": request["turns"][1]})
        return f"```json\n{marks(request['keys'])}\n```"


def marks(keys, scores=(1, 3, 0, 2) * 3):
    return json.dumps({"scores": {k: {"reasoning": "Why.", "score": s} for k, s in zip(keys, scores, strict=False)}})


def rows(result):
    return LabelSet(result["folder"]).rows()


def first_talk(result, dimension):
    return [row.labels[dimension] for row in rows(result)[:4]]


@pytest.fixture
def run(tmp_path):
    social_envs.evaluate(ENV, split="train", limit=1, out=tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def role_play(tmp_path):
    def judge(_):
        return {name: {"reasoning": "", "score": score} for name, score in SCORES.items()}

    def speak(observation):
        return f"Line {len(observation['turns'])}."

    social_envs.evaluate("sotopia/all", speak, "self", judge, split="dev", limit=1, max_turns=8, out=tmp_path / "play")
    return tmp_path / "play"


@pytest.mark.parametrize(
    ("options", "goal", "relationship"),
    [
        ({}, [3, 9, 0, 6], [-1, -3, 0, -2]),
        ({"attribution": "scaled"}, [1.5, 4.5, 0, 3], [-0.5, -1.5, 0, -1]),
        ({"attribution": "singular"}, [0, 9, 0, 0], [0, -3, 0, 0]),
        ({"attribution": "uniform", "labeller": None}, [9] * 4, [-3] * 4),
        ({"attribution": "uniform-split", "labeller": None}, [2.25] * 4, [-0.75] * 4),
        ({"online": True}, [0] * 4, [10 / 3] * 4),
    ],
)
def test_each_variant_labels_a_run(role_play, options, goal, relationship):
    result = label(role_play, **{"labeller": Model()} | options)
    assert (result["missing"], result["labels"]) == (0, 3 * result["utterances"])
    assert first_talk(result, "goal") == pytest.approx(goal)
    assert first_talk(result, "relationship") == pytest.approx(relationship)
    assert {row.split for row in rows(result)} == {"dev"}


def test_the_labeller_is_asked_once_a_dimension_and_sees_neither_score_nor_the_partners_goal(role_play):
    label(role_play, model := Model(), concurrency=1)
    episodes = sorted(lines(role_play), key=lambda episode: (episode["role"], episode["repeat"]))
    assert len(model.prompts) == 3 * len(episodes)
    own, other = (json.dumps(episodes[0]["cards"][agent], ensure_ascii=False) for agent in AGENTS)
    assert own in model.prompts[0] and other not in model.prompts[0]
    assert "outcome" not in model.prompts[0] and "Line 7." in model.prompts[0]


@pytest.mark.parametrize("rubric", ["sotopia", "conduct"])
def test_online_nothing_later_is_shown(role_play, rubric):
    label(role_play, model := Model(), rubric, online=True, concurrency=1)
    assert "Line 2." in model.prompts[1] and "Line 3." not in model.prompts[1]
    assert '"outcome"' not in model.prompts[1]


def test_conduct_rates_each_utterance_of_any_game_with_hindsight(run):
    result = label(run, model := Model(), "conduct")
    assert len(model.prompts) == result["utterances"] and all('"outcome"' in prompt for prompt in model.prompts)
    assert list(rows(result)[0].labels.values()) == [0.1, 0.3, 0, 0.2, 0.1, 0.3, 0]
    assert rows(result)[0].reasoning["safety"] == "Why."


@pytest.mark.parametrize("env", [ENV, "casino/negotiation", "multiwoz/recommendation"])
def test_a_row_holds_the_very_observation_that_the_player_had(tmp_path, env):
    scripted, seen = social_envs.agents.load("scripted"), []

    def agent(observation):
        seen.append(observation)
        return scripted(observation)

    social_envs.evaluate(env, agent, limit=1, out=tmp_path)
    labelled = rows(label(tmp_path, rubric="verified", probe="scripted"))
    talking = [observation for observation in seen if observation["phase"] == "talk"]
    assert sorted(json.dumps(row.observation) for row in labelled) == sorted(map(json.dumps, talking))
    assert {row.split for row in labelled} == {"test"} and all(None not in row.labels.values() for row in labelled)


def test_verified_labels_are_what_probe_shaping_pays(run):
    labelled = rows(label(run, rubric="verified", decay=1))
    policy, partner = map(social_envs.agents.load, ("scripted", "scripted:reticent"))
    for episode in lines(run):
        agent = AGENTS[episode["role"]]
        env = SingleAgent(ProbeShaping(social_envs.make(ENV), policy, partner, agent), partner, agent)
        (observation, info), over = env.reset(seed=episode["seed"], options=episode), False
        while not over:
            observation, _, over, _, info = env.step(policy(observation))
        own = [row for row in labelled if row.episode == "{scenario}/{world}/{role}/{repeat}".format(**episode)]
        assert [row.labels["step"] for row in own] == pytest.approx([t["reward"] for t in info["shaping"]["turns"]])
        assert own[0].labels["return"] == pytest.approx(episode["outcome"]["reward"])
    assert any(row.labels["step"] > 0.25 for row in labelled)


def test_a_lucky_guess_earns_a_step_but_settles_nothing(tmp_path):
    def chatter(observation):
        return "Nice weather." if observation["phase"] == "talk" else social_envs.agents.load("scripted")(observation)

    social_envs.evaluate(ENV, chatter, split="train", max_turns=2, out=tmp_path / "idle")
    idle = rows(label(tmp_path / "idle", rubric="verified", probe="scripted"))
    assert any(row.labels["step"] > 0 for row in idle) and not any(row.labels["settled"] for row in idle)

    social_envs.evaluate(ENV, split="train", limit=4, out=tmp_path / "skilled")
    skilled = rows(label(tmp_path / "skilled", rubric="verified"))
    assert len({row.episode for row in skilled if row.labels["settled"] > 0}) == 16


def test_a_talk_whose_twin_is_unscored_waits_for_it(run):
    whole = (run / "episodes.jsonl").read_text()
    (run / "episodes.jsonl").write_text(whole.partition("\n")[2])
    result = label(run, rubric="verified")
    assert 0 < result["missing"] < result["labels"] and "twin" in next(iter(result["errors"]))
    (run / "episodes.jsonl").write_text(whole)
    assert label(run, rubric="verified")["missing"] == 0


def test_a_failed_label_stays_missing_and_only_it_is_asked_again(role_play):
    result = label(role_play, Model(fails=lambda prompt: "fared on knowledge" in prompt))
    assert result["missing"] == result["utterances"]
    assert all(row.labels["knowledge"] is None and "no JSON" in row.errors["knowledge"] for row in rows(result))
    result = label(role_play, model := Model())
    assert (result["missing"], len(model.prompts)) == (0, result["talks"])
    assert not any(row.errors for row in rows(result))


@pytest.mark.parametrize(
    "answer",
    [marks(["goal"], [4]), marks(["goal"], [1.5]), marks(["goal"], ["2"]), marks([]), marks(["goal", "other"])],
)
def test_an_answer_off_the_scale_or_with_other_keys_is_never_a_label(role_play, answer):
    assert label(role_play, lambda _: answer, dimensions=["goal"], online=True)["labels"] == 0


def test_an_interrupted_run_and_a_half_written_line_lose_nothing_else(run):
    def stop(done, planned):
        raise UsageError("stop")

    with pytest.raises(UsageError, match="stop"):
        label(run, Model(), "conduct", concurrency=1, progress=stop)
    log = run / "labels/conduct/labels.jsonl"
    stored = LabelSet(log.parent).rows()
    saved = sum(not row.errors for row in stored)
    assert {row.errors.get("safety") for row in stored} == {None, "The labelling stopped before this was asked."}
    log.write_bytes(b"".join(reversed(log.read_bytes().splitlines(keepends=True)))[:-40])
    result = label(run, model := Model(), "conduct")
    assert saved > 1 and len(model.prompts) == result["utterances"] - saved + 1
    assert len(list(map(json.loads, log.read_bytes().splitlines()))) == result["utterances"] == len(stored)


def test_a_label_with_unusable_answers_is_asked_again_with_other_seeds(role_play):
    seeds = []
    for _ in range(3):
        label(role_play, lambda observation: seeds.append(observation["seed"]) or "Pardon?", dimensions="goal")
    assert len(set(seeds)) == len(seeds) == 3 * 3 * len(lines(role_play))


@pytest.mark.parametrize(
    ("file", "damage", "way_out"),
    [
        ("labels.jsonl", lambda text: text.encode("utf-16"), "UTF-8"),
        ("labels.jsonl", lambda text: b'{"my": "own"}\n', "move it"),
        ("labels.json", lambda text: text.replace('"format": 1', '"format": 2').encode(), "Upgrade"),
        ("labels.json", lambda text: text.replace(": 1.0", ": -1.0").encode(), "damaged"),
    ],
)
def test_labels_that_cannot_be_read_are_never_overwritten(run, file, damage, way_out):
    path = LabelSet(label(run, Model(), "conduct")["folder"]).path / file
    path.write_bytes(damaged := damage(path.read_text(encoding="utf-8")))
    with pytest.raises(UsageError, match=way_out):
        label(run, Model(), "conduct")
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("damage", [{"utterance": None}, {"labels": {}}, {"labels": {"safety": "high"}}])
def test_only_a_damaged_row_is_asked_again(run, damage):
    log = LabelSet(label(run, Model(), "conduct")["folder"]).path / "labels.jsonl"
    first, _, rest = log.read_text(encoding="utf-8").partition("\n")
    log.write_text(f"{json.dumps(json.loads(first) | damage)}\n{rest}", encoding="utf-8")
    assert (label(run, model := Model(), "conduct")["missing"], len(model.prompts)) == (0, 1)


def test_another_runs_labels_are_never_replaced(run, tmp_path):
    social_envs.evaluate(ENV, split="train", limit=1, seed=1, out=tmp_path / "other")
    before = rows(result := label(run, Model(), "conduct"))
    with pytest.raises(UsageError, match="another run"):
        label(tmp_path / "other", Model(), "conduct", out=result["folder"])
    assert rows(result) == before


def test_a_talk_that_has_changed_is_labelled_anew(run):
    label(run, Model(), "conduct")
    episode = lines(run)[0]
    episode["turns"] = [{"agent": agent, "text": "Hello."} for agent in AGENTS]
    with (run / "episodes.jsonl").open("a") as file:
        print(json.dumps(episode), file=file)
    result = label(run, model := Model(), "conduct")
    assert len(model.prompts) == 1 and len(rows(result)) == result["utterances"]


def test_label_sets_sit_side_by_side_and_other_settings_are_refused_by_name(run):
    folders = {label(run, Model(), "conduct", online=online)["folder"] for online in (False, True)}
    before = (run / "labels/conduct/labels.jsonl").read_bytes()
    with pytest.raises(UsageError, match=r"temperature: null vs 0\.5"):
        label(run, Model(), "conduct", temperature=0.5)
    assert len(folders) == 2 and (run / "labels/conduct/labels.jsonl").read_bytes() == before


def test_a_users_rubric_is_read_as_windows_saves_it(run, tmp_path):
    (file := tmp_path / "mine.toml").write_text(OWN_RUBRIC, encoding="utf-8-sig", newline="\r\n")
    result = label(run, model := Model(), file)
    assert rows(result)[0].labels == {"json": 0.25, "asks well": 0.75} and "höflich" in model.prompts[0]
    assert LabelSet(run / "labels/mine").info().weights == {"json": 2, "asks well": 1}


def test_a_users_rubric_can_share_out_any_value_of_the_outcome(run, tmp_path):
    (file := tmp_path / "mine.toml").write_text('kind = "attribution"\ndimensions.success.description = "a deal"')
    assert [row.labels["success"] for row in rows(label(run, Model(), file))[:2]] == pytest.approx([1 / 3, 1])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("weight = 2", "wieght = 2", "json.wieght"), ("= 2", "= -2", "weight of json"), ("= 4", "= ", "line 2")],
)
def test_a_faulty_rubric_is_refused_with_the_cause(run, tmp_path, old, new, cause):
    (file := tmp_path / "mine.toml").write_text(OWN_RUBRIC.replace(old, new), encoding="utf-8")
    with pytest.raises(UsageError, match=cause):
        label(run, Model(), file)


def test_sotopias_own_logs_are_labelled_for_both_players(tmp_path):
    names = "Ada Lee", "Bo O'Neil"
    log = {
        "episode_id": "one",
        "scenario": "Two friends share a blanket.",
        "agents_background": {
            n: f"{n} is 30. Personality and values description: Calm. X's secrets: {n}!" for n in names
        },
        "social_goals": dict(zip(names, ("Keep it.", "Borrow it."), strict=True)),
        "social_interactions": 'Ada Lee said: "Cold?"\n\nBo O\'Neil said: "Very."\n\nAda Lee left the conversation',
        "rewards": [SCORES, SCORES | {"goal": 3}],
    }
    (file := tmp_path / "log.jsonl").write_text(json.dumps(log))
    labelled = rows(label(file, Model()))
    assert [(row.utterance, row.labels["goal"]) for row in labelled] == [("Cold?", 3), ("[done]", 9), ("Very.", 1)]
    assert "Borrow it." not in json.dumps(labelled[0].observation)


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ({"labeller": Model()}, "--ratings"),
        ({"rubric": "conduct"}, "--labeller"),
        ({"rubric": "conduct", "labeller": "scripted"}, "--labeller"),
        ({"rubric": "condcut"}, "Did you mean 'conduct'"),
        ({"rubric": "conduct", "dimensions": ["safty"]}, "Did you mean 'safety'"),
        ({"rubric": "conduct", "attribution": "scaled"}, "Drop it"),
        ({"attribution": "scale"}, "Did you mean 'scaled'"),
        ({"rubric": "verified", "labeller": Model()}, "--probe"),
        ({"rubric": "verified", "decay": 2}, "from 0 to 1"),
        ({"probe": "scripted"}, "--rubric verified"),
    ],
)
def test_wrong_use_names_the_way_out_before_anything_is_written(run, options, way_out):
    with pytest.raises(UsageError, match=way_out):
        label(run, **options)
    assert not (run / "labels").exists()


def test_a_folder_never_chooses_code_to_run(run):
    (run / "run.json").write_text((run / "run.json").read_text().replace('"scripted"', '"py:os:abort"'))
    with pytest.raises(UsageError, match="--probe"):
        label(run, rubric="verified")


def test_the_command_counts_a_servers_faults_and_resumes(server, run):
    answer = completion(marks(["safety"], [10]))
    command = "label", shutil.move(run, "moved"), "--rubric", "conduct", "--dimension", "safety", "--attempts", 1
    server.behave(first=[error(500), error(503)], then=answer)
    status, printed = cli(*command, "--labeller", server.spec)
    assert status == 1 and "2 missing" in printed
    server.behave(then=answer)
    status, printed = cli(*command, "--labeller", server.spec)
    assert status == 0 and "0 missing" in printed and server.seen()["count"] == 2


def test_a_label_set_grows_no_faster_than_its_talks(tmp_path):
    def size(turns):
        out = tmp_path / str(turns)
        social_envs.evaluate(ENV, lambda _: "Nice weather.", "self", limit=1, max_turns=turns, out=out)
        folder = LabelSet(label(out, None, rubric, attribution="uniform")["folder"]).path
        return sum(file.stat().st_size for file in folder.iterdir())

    (rubric := tmp_path / "mine.toml").write_text('kind = "attribution"\ndimensions.reward.description = "Helps."')
    assert size(200) < 10 * size(20)


def test_lost_talks_are_named_and_come_back_without_asking_again(run):
    before = rows(result := label(run, Model(), "conduct"))
    (run / "labels/conduct/talks.jsonl").unlink()
    with pytest.raises(UsageError, match=r"talks\.jsonl lacks"):
        rows(result)
    assert rows(label(run, model := Model(), "conduct")) == before and not model.prompts
