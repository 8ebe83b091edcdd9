"""The turns of a talk, from the two forms in which SOTOPIA logs it. `names` are by seat."""

import re
from collections.abc import Iterator, Sequence

from social_envs.core.state import AGENTS, Turn
from social_envs.sotopia.actions import ACT, GESTURE, LEAVE, PASS, SPEAK, action_turn

RawMessages = list[list[tuple[str, str, str]]]  # for each turn, messages as sender, receiver and text

_PASSED, _LEFT, _SAID = "did nothing", "left the conversation", 'said: "'
_DEED = re.compile(rf"\[({GESTURE}|{ACT})\]")


def raw_turns(raw: RawMessages, names: Sequence[str]) -> Iterator[Turn]:
    """The waiting player is logged as doing nothing, which is no turn of theirs."""
    for number, messages in enumerate(raw):
        if sent := [(names.index(sender), text) for sender, _, text in messages if sender in names]:
            actions = [(seat, text) for seat, text in sent if text != _PASSED] or [(number % 2, _PASSED)]
            yield from (_turn(AGENTS[seat], text) for seat, text in actions)


def written_turns(transcript: str, names: Sequence[str]) -> Iterator[Turn]:
    """Blank lines part the turns, but also a speech's paragraphs. A pass is an empty paragraph, or is left out."""
    start = re.compile(rf"({'|'.join(map(re.escape, names))}):? (?={_SAID}|{_DEED.pattern}|{_LEFT}|{_PASSED})")
    actions: list[list[str]] = []  # each one's paragraphs
    for paragraph in transcript.split("\n\n") if transcript else ():
        mid_speech = actions and actions[-1][0].startswith(_SAID) and not actions[-1][-1].endswith('"')
        if found := start.match(paragraph):
            if names.index(found[1]) != len(actions) % 2:
                actions.append([_PASSED])
            actions.append([paragraph[found.end() :]])
        elif not paragraph and not mid_speech:
            actions.append([_PASSED])
        elif actions and actions[-1][0] not in (_PASSED, _LEFT):
            actions[-1].append(paragraph)
        else:
            raise ValueError(f"{paragraph[:40]!r} is in no player's turn")
    return (_turn(AGENTS[number % 2], "\n\n".join(action)) for number, action in enumerate(actions))


def _turn(agent: str, action: str) -> Turn:
    if action.strip() in (_PASSED, _LEFT):
        return action_turn(agent, PASS if action.strip() == _PASSED else LEAVE)
    if action.startswith(_SAID):
        return action_turn(agent, SPEAK, action.removeprefix(_SAID).removesuffix('"'), len(action))
    if found := _DEED.match(action):
        return action_turn(agent, found[1], action[found.end() :], len(action))
    raise ValueError(f"{action[:40]!r} is no action")
