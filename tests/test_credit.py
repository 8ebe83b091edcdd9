"""Paired credit, against the method's own values."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from social_envs import UsageError
from social_envs.credit import ABLATIONS, Probe, paired_credit, redistribute

FITS_0, FITS_1, FITS_NEITHER = (True, False), (False, True), (False, False)


def talk(world, *rights, known=True):
    return [Probe(world, right, True, known) for right in rights]


def potentials(*arguments, **options):
    return [turn.potential for turn in paired_credit(*arguments, **options)]


def test_redistribution_gives_the_methods_values():
    assert redistribute([0.25, 0.35], 1.0) == pytest.approx([0.25, 0.10, 0.65])
    assert redistribute([], 0.2) == [0.2]


@pytest.mark.parametrize(
    ("plans", "matrix", "expected"),
    [
        ((FITS_0, FITS_1), [[1, 0], [0, 1]], [0.35, 0.35]),
        ((FITS_0, FITS_0), [[1, 1], [0, 0]], [0.25, 0]),
        ((FITS_1, FITS_0), [[0, 1], [1, 0]], [-0.10, -0.10]),
    ],
)
def test_an_open_gate_gives_the_methods_potentials(plans, matrix, expected):
    talks = [talk(world, plan) for world, plan in enumerate(plans)]
    turns = [*paired_credit(*talks), *paired_credit(*talks[::-1])]
    assert [turn.potential for turn in turns] == pytest.approx(expected)
    assert [turn.matrix for turn in turns] == [matrix, matrix]


@pytest.mark.parametrize("other", [talk(1, FITS_1, known=False), [Probe(1, FITS_NEITHER, False, True)], []])
def test_without_a_known_and_well_formed_twin_only_alpha_stays(other):
    (turn,) = paired_credit(talk(0, FITS_0), other)
    assert (turn.gate, turn.contrast, turn.potential) == (False, 0, 0.25)


def test_no_gate_pays_before_the_condition_is_known():
    talks = talk(0, FITS_0, known=False), talk(1, FITS_1, known=False)
    assert potentials(*talks, ablation="no-gate") == pytest.approx([0.35])


def test_same_world_compares_with_a_second_talk_of_that_world():
    own, second = talk(1, FITS_1, FITS_1, FITS_0), talk(1, FITS_1, FITS_0, FITS_1)
    assert potentials(own, second, ablation="same-world") == pytest.approx([0.25, 0.35, -0.10])


def test_shuffling_moves_the_contrast_and_leaves_alpha_in_place():
    own, other = talk(0, FITS_NEITHER, FITS_NEITHER, FITS_0), talk(1, FITS_1, FITS_1, FITS_1)
    seen = {tuple(round(p, 2) for p in potentials(own, other, ablation="shuffled", seed=n)) for n in range(30)}
    assert seen == {(0.1, 0, 0.25), (0, 0.1, 0.25), (0, 0, 0.35)}


def test_mismatched_talks_and_unknown_ablations_are_refused():
    with pytest.raises(UsageError, match="different worlds"):
        paired_credit(talk(0, FITS_0), talk(0, FITS_0))
    with pytest.raises(UsageError, match="Did you mean 'no-gate'"):
        paired_credit([], [], ablation="nogate")


PROBES = st.lists(st.tuples(st.sampled_from([FITS_0, FITS_1, FITS_NEITHER]), st.booleans(), st.booleans()), max_size=12)


@settings(derandomize=True, deadline=None)
@given(PROBES, PROBES, st.sampled_from([None, *ABLATIONS]), st.floats(0, 1), st.sampled_from([1.0, 0.99, 0.5]))
def test_shaping_keeps_the_discounted_return(own, other, ablation, reward, gamma):
    talks = [Probe(0, *p) for p in own], [Probe(int(ablation != "same-world"), *p) for p in other]
    rewards = redistribute(potentials(*talks, ablation=ablation), reward, gamma)
    assert sum(r * gamma**t for t, r in enumerate(rewards)) == pytest.approx(reward * gamma ** len(own), abs=1e-12)
