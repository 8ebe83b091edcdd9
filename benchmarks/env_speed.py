"""Steps a second of the text game beside TextArena's SimpleNegotiation, and whole scored episodes a second.

    pip install textarena && python benchmarks/env_speed.py

A step is one observation and one action. Every message is new, so no cache helps either side. The two take turns in
one process on the same messages, and each keeps its best round. Talk without offers is TextArena's cheapest case.
"""

import subprocess
import sys
import time
from itertools import count, product

import textarena

import social_envs

TURNS, EPISODES, ROUNDS = 20, 300, 5
SENTENCE = "Thanks for the details. I could manage about {} of them, if that is something that you can work with. "
Style = tuple[int, bool]  # sentences in a message, and whether it also holds one of TextArena's moves
numbers = count()


def fresh_talk(style: Style) -> list[str]:
    sentences, bargains = style
    moves = ["[Offer: 2 Wheat -> 1 Wood]", "[Deny]"] if bargains else [""]
    return [SENTENCE.format(next(numbers)) * sentences + moves[turn % len(moves)] for turn in range(TURNS)]


def time_ours(style: Style) -> tuple[float, float]:
    """Seconds for the talks' steps, and for whole episodes with their resets, records and scoring."""
    env, stepping, whole = social_envs.make("hico/all", max_turns=TURNS), 0.0, 0.0
    for seed in range(EPISODES):
        talk, start = fresh_talk(style), time.process_time()
        env.reset(seed=seed)
        began = time.process_time()
        for message in talk:
            env.last()
            env.step(message)
        stepping += time.process_time() - began
        if seed % 30 == 0:  # scoring reads all 20 messages, which takes far longer than stepping
            for _ in env.agents:
                env.last()
                env.step('{"kind": "decline", "terms": null}')
            whole += 30 * (time.process_time() - start)
    return stepping, whole


def time_textarena(style: Style) -> tuple[float, float]:
    """The env is made anew for each episode, off the clock: it keeps its history across resets, and slows down."""
    stepping = whole = 0.0
    for seed in range(EPISODES):
        env = textarena.make("SimpleNegotiation-v0", max_turns=TURNS - 1)  # it plays one more than it is told
        talk, start = fresh_talk(style), time.process_time()
        env.reset(num_players=2, seed=seed)
        began = time.process_time()
        for message in talk:
            env.get_observation()
            done, _ = env.step(message)
        stepping += time.process_time() - began
        assert done
        env.close()
        whole += time.process_time() - start
    return stepping, whole


def scripted_episodes_a_second() -> float:
    env = social_envs.make("hico/all", resample=True)
    players = {
        "player_0": social_envs.agents.load("scripted"),
        "player_1": social_envs.agents.load("scripted:reticent"),
    }
    start = time.process_time()
    for seed in range(EPISODES):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, _, over, _, _ = env.last()
            env.step(None if over else players[agent](observation))
    return EPISODES / (time.process_time() - start)


def seconds_to_first_env() -> float:
    program = "import time; t = time.time(); import social_envs; social_envs.make('hico/all'); print(time.time() - t)"
    return sorted(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))[2]


if __name__ == "__main__":
    print("characters  offers  steps/s: ours  TextArena  ratio  episodes/s: ours  TextArena")
    for style in product((1, 8), (True, False)):
        rounds = [(*time_ours(style), *time_textarena(style)) for _ in range(ROUNDS)]
        ours, ours_whole, peer, peer_whole = (EPISODES / min(column) for column in zip(*rounds, strict=True))
        print(
            f"{len(SENTENCE) * style[0]:10}  {style[1]!s:>6}  {ours * TURNS:13,.0f}"
            f"  {peer * TURNS:9,.0f}  {ours / peer:4.1f}x"
            f"  {ours_whole:16,.0f}  {peer_whole:9,.0f}"
        )
    print(f"Scripted players on fresh conditions, scored: {scripted_episodes_a_second():,.0f} episodes/s")
    print(f"import social_envs and make('hico/all'): {seconds_to_first_env():.2f} s")
