"""The guide's family and game work like ours, and `check_game` finds each fault that is planted in that game."""

import json
from contextlib import chdir
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace

import pytest
from manual import ROOT, run, unregistering

import social_envs
from social_envs.core.game import Game
from social_envs.core.state import GAME, Brief, Turn
from social_envs.hico.family import Family
from social_envs.hico.own_family import family_game
from social_envs.testing import check_game

WAITER, GUEST = "player_0", "player_1"


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    with unregistering(), chdir(tmp_path_factory.mktemp("guide")):
        yield SimpleNamespace(**run(ROOT / "docs" / "own-games.md"))


@pytest.fixture
def variant(guide):
    """Registers the guide's game with some of its methods replaced. Each is first given the original."""

    def register(**changes):
        def method(name, change):
            return lambda self, *args, **more: change(getattr(guide.Drinks, name).__get__(self), *args, **more)

        social_envs.register(
            "mine/variant", type("Variant", (guide.Drinks,), {n: method(n, c) for n, c in changes.items()})
        )
        return "mine/variant"

    with unregistering():
        yield register


@pytest.mark.parametrize("id", ["mine/whole-packs", "mine/drinks"])
def test_an_outside_game_is_evaluated_and_judged_again(guide, id, tmp_path):
    assert social_envs.evaluate(id, "scripted", out=tmp_path)["success"]["mean"] == 1
    assert social_envs.judge(tmp_path)["success"]["mean"] == 1
    assert social_envs.evaluate(id, "silent")["success"]["mean"] == 0


def test_an_outside_familys_own_rule_is_enforced(guide):
    env = social_envs.make("mine/whole-packs", max_turns=0)
    env.reset(seed=0, options={"world": 0})
    for _ in range(2):
        env.step('{"kind": "agreement", "terms": {"quantity": 25}}')
    assert env.infos[WAITER]["outcome"]["failures"] == ["Both records: 25 eggs would break a pack of 6."]


def test_hico_all_keeps_meaning_the_shipped_suite(guide):
    assert len(social_envs.scenarios("hico/all")) == 180
    assert social_envs.make("hico/all", scenarios="packs.toml").game.scenarios[0].family == "whole-packs"


def test_wrong_use_names_the_way_out(guide, variant):
    @dataclass(frozen=True)
    class Unfinished(Family):
        name = "unfinished"

    namesake, unused = (type("Other", (guide.WholePacks,), {"name": name}) for name in ("set-consent", "unused"))
    register_players = social_envs.agents.register_players
    opening, _ = social_envs.make_single("mine/drinks").reset(seed=0)
    for wrong_use, way_out in [
        (lambda: family_game(namesake, "packs.toml"), "a name of its own"),
        (lambda: family_game(unused, "packs.toml"), 'family = "unused"'),
        (lambda: family_game(Unfinished, "packs.toml"), "Add assume, candidates"),
        (lambda: social_envs.make("mine/whole-packs", interface="acts"), "interface='text'"),
        (lambda: social_envs.agents.load("blind")(opening), "drinks has no 'blind' player.*scripted:reticent"),
        (lambda: register_players("hico", {}), "another name"),
        (lambda: register_players("new", {"scriptd": guide.scripted}), "Did you mean 'scripted'"),
        (lambda: check_game("mine/drinks", limit=0), "1 or more"),
    ]:
        with pytest.raises(social_envs.UsageError, match=way_out):
            wrong_use()


def test_a_game_without_twins_records_or_programmed_players_passes(guide, variant):
    class Chat(Game):
        task, case = guide.Drinks.task, guide.Drinks.case
        dump_task, load_task = guide.Drinks.dump_task, guide.Drinks.load_task

        def __init__(self, id, max_turns, **_):
            super().__init__(id, guide.MENUS, max_turns)

        def briefs(self, order):
            return {agent: Brief(agent, f"Chat as {agent}.") for agent in (WAITER, GUEST)}

        def score(self, state, verdict=None):
            return {"reward": 0.5, "judge": "rules", "scenario": state.task.menu.id, "world": 0, "invalid_moves": []}

    social_envs.register("mine/chat", Chat)
    check_game("mine/chat")


def in_outcome(**changes):
    return {"score": lambda score, state, verdict=None: score(state) | changes}


def in_brief(agent, **changes):
    """Each change is a function of the brief and the task."""

    def briefs(original, order):
        made = original(order)
        return made | {agent: made[agent]._replace(**{k: change(made[agent], order) for k, change in changes.items()})}

    return {"briefs": briefs}


def passing_on_thoughts(advance, state, action):
    return advance(state, action.replace("<think>", "").replace("</think>", ""))


def showing_the_record(advance, state, action):
    after = advance(state, action)
    return after._replace(turns=(*after.turns, *after.records))


def hinting(effects, state, turn):
    return (turn, Turn(GAME, f"Warmer: {state.task.world}.", audience=(WAITER,))) if "5" in turn.text else (turn,)


def counting():
    calls = count()
    return lambda effects, state, turn: (turn._replace(text=f"{turn.text} {next(calls)}"),)


def doubled(init, id, **options):
    init(id, **options)
    init.__self__.scenarios *= 2


FAULTS = [
    ("doesn't end", {"next_speaker": lambda _, turns: WAITER}),
    ("can't be played. JSONDecodeError", {"score": lambda _, state, verdict: json.loads(state.records[0].text)}),
    ("the_outcome_is_json", in_outcome(drinks={"tea"})),
    ("the_outcome_is_json", in_outcome(mood=float("nan"))),
    ("the_outcome_is_complete. It lacks", {"score": lambda _, state, verdict: {"reward": 0}}),
    ("the_outcome_is_complete. It names", in_outcome(world=0)),
    ("scores_are_in_range.* reward is -1", in_outcome(reward=-1)),
    ("scores_are_in_range. The rewards", {"rewards": lambda _, outcome: {WAITER: 0.0}}),
    ("inaction_is_no_success.* succeeds", in_outcome(success=True)),
    ("same. dump_task must", {"dump_task": lambda _, order: {}}),
    ("same. load_task", {"load_task": lambda load, data: load(data | {"world": 0})}),
    ("same. The outcome was", {"score": lambda score, state, verdict: score(state) | {"state": id(state)}}),
    ("cards_stay_private", in_brief(WAITER, facts=lambda _, o: json.dumps([f"You are a guest, and want {o.wanted}."]))),
    ("thoughts_and_records_stay_private", {"advance": passing_on_thoughts}),
    ("thoughts_and_records_stay_private", {"advance": showing_the_record}),
    ("nothing_survives_a_reset", {"effects": counting()}),
    ("other_world. world_of", {"world_of": lambda _, order: 0}),
    ("other_world. twin", {"twin": lambda _, order: order}),
    ("in_range.*holder", in_outcome(holder="guest")),
    ("apart. The holder is", in_outcome(holder=None)),
    ("apart. The holder, player_0, has one brief", in_outcome(holder=WAITER)),
    ("apart. After the same words", in_brief(WAITER, schema=lambda brief, order: brief.schema + " " * order.world)),
    ("apart. After the same words", {"effects": hinting}),
    ("is right in both", {"record_failures": lambda _, order, text: [] if "tea" in text else ["No tea."]}),
    ("is_record refuses", {"is_record": lambda _, order, text: False}),
    ("the_difference_takes_telling", {"difference_told": lambda _, state: True}),
    ("a_right_record_is_found", {"record_failures": lambda _, order, text: ["Never."]}),
    ("scenarios_can_be_told_apart", {"__init__": doubled}),
    ("pettingzoo_accepts_it", {"transcript": lambda _, state: None}),
]


@pytest.mark.parametrize(("cause", "fault"), FAULTS, ids=[cause for cause, _ in FAULTS])
def test_a_planted_fault_is_found_and_named(variant, cause, fault):
    with pytest.raises(AssertionError, match=f"mine/variant.*{cause}"):
        check_game(variant(**fault))


def test_inaction_may_not_top_the_headline_of_a_game_without_success(guide, variant, monkeypatch):
    monkeypatch.setattr(guide.Drinks, "metrics", {"reward": "reward"})
    with pytest.raises(AssertionError, match="no attempt, and has the highest reward"):
        check_game(variant(**in_outcome(reward=1.0)))


def test_a_partner_that_ignores_its_seed_fails_gymnasiums_check(guide, variant):
    def renamed(briefs, order):
        return {agent: b._replace(facts=b.facts.replace("drinks", "moody")) for agent, b in briefs(order).items()}

    calls = count()
    moody = {"scripted": guide.scripted, "scripted:reticent": lambda observation: f"Number {next(calls)}."}
    social_envs.agents.register_players("moody", moody)
    with pytest.raises(AssertionError, match="gymnasium_accepts_it"):
        check_game(variant(briefs=renamed))
