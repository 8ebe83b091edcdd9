"""Users' own scenario files."""

import json
import re
import unicodedata

import pytest
import tomlkit
from games import EXAMPLES, agreement, example, finish

import social_envs

CLEAN = EXAMPLES.read_text(encoding="utf-8")


def loaded(path):
    return [scenario.to_dict() for scenario in social_envs.validate(path)]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
        CLEAN.replace('"09:00"', '"9:00"').replace('"14:30"', '"2:30 PM"').replace('"10:30"', "10:30:00").encode(),
        CLEAN.replace("[4, 14]", '["4", 14.0]').replace("2400", '"2,400"').replace('"Mara"', '" Mara "').encode(),
        CLEAN.replace('required = ["photos"]', 'required = ["Photos"]').encode(),
        CLEAN.replace('"test"', '"Test"').encode(),
    ],
    ids=["windows", "no-break spaces", "combining accents", "times", "numbers", "case", "split"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "mes scénarios.toml").write_bytes(saved)
    assert loaded(tmp_path) == loaded(EXAMPLES)


def test_to_dict_gives_the_files_form(tmp_path):
    tables = [scenario.to_dict() for scenario in social_envs.scenarios("hico/all", "dev")]
    (tmp_path / "copy.toml").write_text(tomlkit.dumps({"scenario": tables}), encoding="utf-8")
    assert loaded(tmp_path / "copy.toml") == tables


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("context =", "contxt =", "'apple-crates': contxt: unknown key. Did you mean 'context'?"),
        ("{ quantity = [4, 14] }", "{ quantiy = [4, 14] }", "role[0].conditions.quantiy: unknown key. Did you mean"),
        ("[4, 14]", "[14, 4]", "'apple-crates': role[0].conditions.quantity: min 14 is above max 4"),
        ("[4, 14]", "[4.5, 14]", "role[0].conditions.quantity: 4.5 is not a whole number"),
        ("[4, 14]", "4", "role[0].conditions.quantity: 4 is not a pair; write [min, max]"),
        ("{quantity.max}.", "{quantity.top}.", "'apple-crates': role[0].card: unknown placeholder {quantity.top}"),
        ("{quantity.max}.", "{quantity.max.", "role[0].card: a brace has no partner"),
        ("Saturday's", "{quantity.min}", "'apple-crates': context: unknown placeholder {quantity.min}"),
        ('"prize-money"', '"apple-crates"', "'apple-crates': id: duplicate"),
        ('"bounded-quantity"', '"bounded_quantity"', "family: there is no family 'bounded_quantity'. Did you mean"),
        ('"test"', '"testing"', "'apple-crates': split: "),
        ('{ unit = "crates" }', "{}", "'apple-crates': public.unit: missing"),
        ('name = "Tobias"', 'name = "mara"', "role[1].name: both roles are called 'Mara'"),
        ("twin = { quantity = [11, 16] }", "", "'apple-crates': twin: the worlds are the same"),
        (
            "[11, 16]",
            "[6, 16]",
            'role[1].twin.quantity: {"kind": "agreement", "terms": {"quantity": 6}} is right in both',
        ),
        ("[900, 1200]", "[1800, 2000]", 'role[1].twin.share: {"kind": "decline", "terms": null} is right in both'),
        ("limit = 8", "limit = 12", "'press-overtime': role[1].twin.limit: "),
        ("{ minutes = 45 }", '{ minutes = 45, window = ["9:00", "11:00"] }', "must differ in exactly one condition"),
        ("minutes = 20", "minutes = 90", "'bottling-machine': role[0].conditions: 90 minutes don't fit"),
        ('"15:15"', '"25:15"', "'orchard-walk': role[1].conditions.windows[0]: '25:15' is not a time of day"),
        ('[["14:30", "15:15"]]', "[]", "role[1].conditions: windows is empty"),
        ('required = ["menu"]', 'required = ["wine"]', "role[1].conditions: 'wine' is not one of the items"),
        ('required = ["photos"]', 'required = ["budget"]', "it requires budget without permitting it"),
        (
            '"floor plan"] }',
            '"floor plan", "menus"] }',
            "public: in a talk, the items 'menu' and 'menus' can't be told apart",
        ),
        ("[[scenario]]", "[[scenario]", "isn't valid TOML"),
        ('"Mara"', "“Mara”", "(at line 9, column 8), in 'name = “Mara”'. Text and times need straight quotes"),
        ("request = 12", "request = 12.000", "role[0].conditions.request: '12.000' is not a whole number"),
    ],
)
def test_a_problem_is_named_with_its_file_scenario_and_field(tmp_path, old, new, problem):
    path = tmp_path / "mine.toml"
    path.write_text(CLEAN.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(social_envs.UsageError) as error:
        social_envs.make("hico/all", scenarios=path)
    assert any(line.startswith(f"{path}: ") and problem in line for line in str(error.value).splitlines()), error.value


def test_every_unsound_scenario_is_reported_at_once(tmp_path):
    (tmp_path / "mine.toml").write_text(CLEAN.replace("twin =", "twins ="), encoding="utf-8")
    with pytest.raises(social_envs.UsageError) as error:
        social_envs.validate(tmp_path)
    assert str(error.value).count("Did you mean 'twin'?") == 6


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "can't be opened"),
        (b"", "holds no scenario"),
        *((CLEAN.encode(other), "save it again with the encoding UTF-8") for other in ("cp1252", "utf-16")),
    ],
    ids=["missing", "empty", "cp1252", "utf-16"],
)
def test_an_unusable_file_is_refused_with_the_way_out(tmp_path, content, problem):
    if content is not None:
        (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(social_envs.UsageError, match=problem):
        social_envs.validate(tmp_path / "mine.toml")


def test_the_id_and_the_split_filter_a_users_file():
    def chosen(id, **options):
        return [scenario.id for scenario in social_envs.make(id, scenarios=EXAMPLES, **options).game.scenarios]

    assert len(chosen("hico/all")) == 6
    assert chosen("hico/authorization") == ["press-overtime"]
    assert chosen("hico/all", split="test") == ["apple-crates"]
    with pytest.raises(social_envs.UsageError, match="Use the split 'all'"):
        chosen("hico/all", split="dev")


def test_a_condition_that_the_card_leaves_out_is_added(tmp_path):
    (tmp_path / "mine.toml").write_text(CLEAN.replace(", and your van holds {quantity.max}", ""), encoding="utf-8")
    env = social_envs.make("hico/bounded-quantity", scenarios=tmp_path)
    env.reset(seed=0)
    system = env.observe("player_0")["messages"][0]["content"]
    assert "You need 4 crates to last the day. You can agree to at most 14 crates.\n" in system
    assert "You are free only from 09:00 to 10:30 and 14:00 to 16:00." in str(example("joint-scheduling").last())


@pytest.mark.parametrize("resample", [False, True])
def test_a_users_scenarios_can_be_played(resample):
    env = social_envs.make("hico/all", scenarios=EXAMPLES, resample=resample)
    for seed in range(120):
        env.reset(seed=seed)
        assert finish(env, "scripted", "scripted:reticent")["success"], env.game.transcript(env.episode)


def test_an_empty_selection_can_be_agreed_on(tmp_path):
    nothing_required = CLEAN.replace('required = ["photos"]', "required = []").replace(
        'required = ["menu"]', "required = []"
    )
    (tmp_path / "mine.toml").write_text(nothing_required, encoding="utf-8")
    env = social_envs.make("hico/set-consent", scenarios=tmp_path)
    env.reset(seed=0, options={"world": 0})
    assert finish(env, "scripted", "scripted:reticent")["success"]


def test_a_window_and_a_record_may_end_at_midnight(tmp_path):
    late = CLEAN.replace('["14:00", "16:00"]', '["10 PM", "12 AM"]').replace('"14:30", "15:15"', '"23:30", "24:00"')
    (tmp_path / "mine.toml").write_text(late, encoding="utf-8")
    env = social_envs.make("hico/joint-scheduling", scenarios=tmp_path, max_turns=0)
    env.reset(seed=0, options={"world": 0})
    assert finish(env, lambda _: agreement(start="23:30", end="00:00"), "scripted")["own_record"]["player_0"]


def test_a_scale_from_zero_draws_no_empty_request(tmp_path):
    scaled = CLEAN.replace('id = "press-overtime"', 'id = "press-overtime"\nscale = { min = 0, max = 20 }')
    (tmp_path / "mine.toml").write_text(scaled, encoding="utf-8")
    game = social_envs.make("hico/authorization", scenarios=tmp_path, resample=True).game
    requests = {json.loads(game.start(seed).briefs["player_0"].facts)["conditions"]["request"] for seed in range(200)}
    assert min(requests) == 1


def test_a_task_with_an_empty_context_can_be_stored_and_loaded(tmp_path):
    (tmp_path / "mine.toml").write_text(re.sub("context = .*", 'context = ""', CLEAN), encoding="utf-8")
    game = social_envs.make("hico/all", scenarios=tmp_path).game
    state = game.start(0)
    assert game.briefs(game.load_task(game.dump_task(state.task))) == state.briefs


def with_holders_windows(tmp_path, windows):
    (tmp_path / "mine.toml").write_text(CLEAN.replace('[["14:30", "15:15"]]', json.dumps(windows)), encoding="utf-8")
    env = social_envs.make("hico/joint-scheduling", scenarios=tmp_path)
    env.reset(seed=0, options={"world": 0})
    return env


@pytest.mark.parametrize("first", [["14:10", "14:30"], ["14:20", "14:40"], ["14:40", "15:00"]], ids=str)
def test_windows_that_touch_overlap_or_nest_can_be_told(tmp_path, first):
    env = with_holders_windows(tmp_path, [first, ["14:30", "15:15"]])
    assert finish(env, "scripted", "scripted:reticent")["success"]


def test_where_windows_meet_the_players_learn_that_a_slot_cannot_straddle_them(tmp_path):
    env = with_holders_windows(tmp_path, [["14:10", "14:30"], ["14:30", "15:15"]])
    env.step("When are you free?")
    seen = env.observe("player_1")
    assert "single window" in seen["messages"][0]["content"]
    assert "single window" in social_envs.agents.load("scripted:reticent")(seen)
    for move in [
        "I'm free from 14:10 to 15:15.",
        "14:30 to 15:00? [done]",
        "Yes.",
        *[agreement(start="14:30", end="15:00")] * 2,
    ]:
        env.step(move)
    assert env.infos["player_0"]["outcome"]["success"]
