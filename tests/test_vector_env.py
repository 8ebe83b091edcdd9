"""The vector env plays the text game: the same views, moves and scores, episode by episode."""

import gymnasium
import numpy as np
import pytest
from games import AGENTS, EXAMPLES, FAMILIES
from numeric_players import erratic, first_games, for_many, for_one, pictures_of, status_of, uniform

import social_envs
from social_envs import make_vec
from social_envs.agents.interpreter import SeatInterpreter
from social_envs.core.view import observe
from social_envs.hico.acts import deck
from social_envs.hico.acts.judge import MOST_TURNS
from social_envs.hico.acts.view import Act
from social_envs.wrappers import ProbeShaping, SingleAgent, VecProbeShaping

PARTNERS = ["scripted:reticent", "scripted:agreeable", "scripted"]


def assert_same_scores(pairs):
    """Pairs of a vector game's last info and a text game's end: its state and its outcome."""
    for info, state, outcome in pairs:
        keys = ["feasible", "success", "reward", *(["integrity"] if state.turns else [])]
        assert [info[key] for key in keys] == [outcome[key] for key in keys], (state.turns, state.records)


@pytest.mark.parametrize("partner", PARTNERS)
@pytest.mark.parametrize(
    ("count", "options"),
    [
        (240, {"split": "all"}),
        (40, {"reveal": True}),
        (40, {"max_turns": 3}),
        (20, {"max_turns": 0}),
        (20, {"max_turns": 0, "reveal": True}),
        (40, {"scenarios": EXAMPLES}),
    ],
)
def test_vector_env_acts_env_and_rendered_text_agree(partner, count, options):
    singles = [social_envs.make_single("hico/all", partner, role, interface="acts", **options) for role in (0, 1)]
    text, pairs = social_envs.make("hico/all", **options), []
    games = first_games(make_vec("hico/all", count, partner, **options), for_many(erratic))
    for seed, ((task, role), steps) in enumerate(games):
        single, where = singles[role], {"scenario": task.scenario.id, "world": task.world}
        seen, _ = single.reset(seed=seed, options=where)
        for observation, mask, action, _, vector_info in steps:
            np.testing.assert_array_equal(seen, observation)
            np.testing.assert_array_equal(single.action_masks(), mask)
            seen, _, ended, _, info = single.step(action)
            assert ended == bool(vector_info)
        np.testing.assert_array_equal(seen, vector_info["final_obs"])
        assert vector_info["masked_moves"] == len(info["outcome"]["invalid_moves"])

        episode = single.env.episode
        text.reset(seed=seed, options=where)
        for said in (*episode.turns, *episode.records):
            text.step(said.text)
        assert text.infos[AGENTS[role]]["outcome"] == info["outcome"]
        pairs.append((vector_info, episode, info["outcome"]))
    assert_same_scores(pairs)
    if count > 100:
        assert {0, 0.2, 1} <= {info["reward"] for info, _, _ in pairs}


def replayed(game, layout, partner, task, role, actions):
    state, actions, partner = game.begin(task, 0), iter(actions), social_envs.agents.load(partner)
    while state.move:
        seen = observe(state, state.move.agent)
        mine = state.move.agent == AGENTS[role]
        text = SeatInterpreter(seen, task.scenario.scale, layout).text(next(actions)) if mine else partner(seen)
        state = game.advance(state, text)
    return state, game.score(state)


@pytest.mark.parametrize("partner", PARTNERS)
def test_resampled_games_stay_true_to_the_text_while_new_conditions_are_drawn(partner, monkeypatch):
    monkeypatch.setattr(deck, "BATCH", 1)
    monkeypatch.setattr(deck, "DEALS", 1)
    env, policy = make_vec("hico/all", 24, partner, split="dev", resample=True), for_many(erratic)
    observations, _ = env.reset(seed=0)
    game, layout = env.games.deck.game, env.games.deck.layout
    tasks, moves, pairs = env.tasks, [[] for _ in range(24)], []
    for _ in range(60):
        actions = policy(observations, env.action_masks())
        observations, _, ended, _, infos = env.step(actions)
        for n, action in enumerate(actions):
            moves[n].append(action)
            if ended[n]:
                info = {key: values[n] for key, values in infos["final_info"]["outcome"].items()}
                pairs.append((info, *replayed(game, layout, partner, *tasks[n], moves[n])))
                tasks[n], moves[n] = env.tasks[n], []
    assert_same_scores(pairs)
    assert len({state.task.scenario for _, state, _ in pairs}) > 2 * len(game.scenarios)


@pytest.mark.parametrize("partner", PARTNERS)
@pytest.mark.parametrize("stuck_on", [Act.ASK, Act.TELL, Act.REFUSE, Act.PLAN + 9])
def test_repeating_one_move_ends_at_the_turn_limit_as_in_the_text(partner, stuck_on):
    def stubborn(observations, masks):
        return np.array([Act.DECLINE if status_of(seen).recording else stuck_on for seen in observations])

    env = make_vec("hico/all", 12, partner, max_turns=MOST_TURNS)
    for (task, role), steps in first_games(env, stubborn):
        actions, info = [step[2] for step in steps], steps[-1][-1]
        _, outcome = replayed(env.games.deck.game, env.games.deck.layout, partner, task, role, actions)
        assert len(steps) <= MOST_TURNS // 2 + 1
        assert (info["reward"], info["masked_moves"]) == (outcome["reward"], len(outcome["invalid_moves"]))


@pytest.mark.parametrize("partner", PARTNERS)
@pytest.mark.parametrize(("beta", "gamma"), [(0.1, 1.0), (0.1, 0.9), (0.0, 1.0)])
def test_vector_shaping_pays_what_probe_shaping_pays(partner, beta, gamma):
    env = VecProbeShaping(make_vec("hico/all", 60, partner), for_many(erratic), beta=beta, gamma=gamma)
    partner, contrasts = social_envs.agents.load(partner), set()
    acts = social_envs.make("hico/all", interface="acts")
    for (task, role), steps in first_games(env, for_many(erratic)):
        shaped = ProbeShaping(acts, for_one(erratic), partner, AGENTS[role], beta=beta, gamma=gamma)
        single = SingleAgent(shaped, partner, AGENTS[role])
        single.reset(seed=0, options={"scenario": task.scenario.id, "world": task.world})
        for _, _, action, reward, vector_info in steps:
            _, expected, _, _, info = single.step(action)
            final = (vector_info["reward"], info["outcome"]["reward"]) if vector_info else (0, 0)
            assert reward - final[0] == pytest.approx(expected - final[1])
        contrasts |= {turn["contrast"] for turn in info["shaping"]["turns"]}
    assert any(contrasts) == bool(beta)


def test_vector_shaping_changes_no_game_and_no_return():
    plain, policy = make_vec("hico/all", 32), for_many(erratic)
    shaped = VecProbeShaping(make_vec("hico/all", 32), policy)
    for seed in (0, 1):  # the second reset comes in mid-game
        observations, owed, moved = plain.reset(seed=seed)[0], np.zeros(32), False
        shaped.reset(seed=seed)
        for _ in range(30):
            actions = policy(observations, plain.action_masks())
            observations, rewards, ended, _, _ = plain.step(actions)
            seen, shaped_rewards, *_ = shaped.step(actions)
            np.testing.assert_array_equal(seen, observations)
            owed += shaped_rewards - rewards
            moved |= owed.any()
            np.testing.assert_allclose(owed[ended], 0, atol=1e-12)
        assert moved


@pytest.mark.parametrize("family", FAMILIES)
def test_the_seeker_sees_the_same_in_both_worlds_until_it_is_told(family):
    def never_asks(observations, masks):
        return np.where(masks[:, Act.TELL], Act.TELL, Act.PLAN + 11)

    for scenario in social_envs.scenarios(f"hico/{family}", "dev"):
        env = make_vec(f"hico/{family}", 1, "scripted:agreeable", role=1 - scenario.holder, split="dev")
        seen = []
        for world in (0, 1):
            ((_, steps),) = first_games(env, never_asks, options={"scenario": scenario.id, "world": world})
            seen.append([(observation.tolist(), mask.tolist()) for observation, mask, *_ in steps])
            assert not any(pictures_of(step[0])[1].any() for step in steps)
        assert seen[0] == seen[1]


@pytest.mark.parametrize("family", FAMILIES)
def test_random_legal_moves_rarely_succeed(family):
    rng = np.random.default_rng(0)
    games = first_games(make_vec(f"hico/{family}", 1000, split="test"), lambda _, masks: uniform(masks, rng))
    assert np.mean([steps[-1][-1]["success"] for _, steps in games]) <= 0.15
    assert not any(steps[-1][-1]["masked_moves"] for _, steps in games)


@pytest.mark.parametrize("resample", [False, True])
def test_one_seed_repeats_all_games_and_the_learner_takes_both_seats(resample):
    def run(env, seed):
        return [
            (t.scenario.to_dict(), t.world, role, len(s)) for (t, role), s in first_games(env, for_many(erratic), seed)
        ]

    env = make_vec("hico/bounded-quantity", 16, resample=resample)
    first = run(env, 3)
    assert run(env, 4) != first == run(env, 3)
    assert {role for _, _, role, _ in first} == {0, 1}


def test_gymnasiums_vector_wrappers_see_the_same_returns():
    inner, rng = make_vec("hico/all", 8), np.random.default_rng(0)
    env, finished = gymnasium.wrappers.vector.RecordEpisodeStatistics(inner), 0
    assert env.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.SAME_STEP
    earlier, _ = env.reset(seed=0)
    for _ in range(40):
        observations, rewards, ended, truncated, infos = env.step(uniform(inner.action_masks(), rng))
        assert observations in env.observation_space
        assert not truncated.any() and not np.shares_memory(observations, earlier)
        if ended.any():
            np.testing.assert_array_equal(infos["episode"]["r"][ended], rewards[ended])
            np.testing.assert_array_equal(infos["_final_obs"], ended)
        earlier, finished = observations, finished + ended.sum()
    assert finished > 8


def started():
    env = make_vec("hico/bounded-quantity", 2)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("wrong_use", "way_out"),
    [
        (lambda: make_vec("hico/all", 0), "1 or more"),
        (lambda: make_vec("hico/all", 2, "parrot"), "make_single"),
        (lambda: make_vec("hico/all", 2, judge="openai:model"), "make_single"),
        (lambda: make_vec("hico/all", 2, max_turns=100), "make_single"),
        (lambda: make_vec("hico/all", 2, role=2), "Pass 0"),
        (lambda: make_vec("hico/all", 2).step([0, 0]), r"env\.reset"),
        (lambda: started().step([0]), "2 whole numbers"),
        (lambda: started().step([0.5, 1]), "2 whole numbers"),
        (lambda: started().step([-1, 0]), "from 0 to"),
        (lambda: started().reset(options={"scenario": "nowhere"}), "No scenario"),
        (lambda: VecProbeShaping(social_envs.make("hico/all"), print), "make_vec"),
    ],
)
def test_wrong_use_names_the_way_out(wrong_use, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        wrong_use()
