import pytest

from social_envs import UsageError
from social_envs.credit.attribution import Bounds, aggregate, attribute, online, rating, verified

INFLUENCE = [1, 3, 0, 2]


@pytest.mark.parametrize(
    ("variant", "score", "influence", "expected"),
    [
        ("direct", 9, INFLUENCE, [3, 9, 0, 6]),
        ("direct", -3, INFLUENCE, [-1, -3, 0, -2]),
        ("scaled", 9, INFLUENCE, [1.5, 4.5, 0, 3]),
        ("scaled", 9, [0, 0], [0, 0]),
        ("singular", 9, INFLUENCE, [0, 9, 0, 0]),
        ("singular", 9, [2, 1, 2], [9, 0, 0]),
        ("singular", 9, [], []),
        ("uniform", 9, INFLUENCE, [9, 9, 9, 9]),
        ("uniform-split", 9, INFLUENCE, [2.25] * 4),
        ("uniform-split", 9, [], []),
    ],
)
def test_each_variant_gives_the_published_values(variant, score, influence, expected):
    assert attribute(variant, score, influence) == pytest.approx(expected)


def test_online_labels_and_finer_scales():
    assert list(map(online, INFLUENCE)) == pytest.approx([10 / 3, 10, 0, 20 / 3])
    assert attribute("direct", 9, [5, 1], scale=5) == pytest.approx([9, 1.8])


def test_labels_are_normalised_over_the_data_and_then_weighed():
    labels = {"goal": [3, 9, 0, 6], "relationship": [3, 1, 1, 2], "knowledge": [0, 4, 6, 2]}
    rows = [{name: Bounds.fit(values).normalise(values[t]) for name, values in labels.items()} for t in range(4)]
    equal = dict.fromkeys(labels, 1)
    assert [row["relationship"] for row in rows] == [1, 0, 0, 0.5]
    assert [aggregate(row, equal) for row in rows] == pytest.approx([4 / 9, 5 / 9, 1 / 3, 1 / 2])
    assert [aggregate(row, equal | {"goal": 2}) for row in rows] == pytest.approx([5 / 12, 2 / 3, 1 / 4, 13 / 24])


def test_later_values_are_clipped_and_equal_bounds_give_zero():
    assert [Bounds(0, 9).normalise(label) for label in (-1, 12)] == [0, 1]
    assert Bounds.fit([4, 4]).normalise(4) == 0


def test_ratings_are_weighed_as_they_are():
    values = dict(zip("abcdefg", map(rating, [8, 6, 4, 9, 7, 10, 10]), strict=True))
    assert list(values.values()) == [0.8, 0.6, 0.4, 0.9, 0.7, 1, 1]
    assert aggregate(values, dict.fromkeys(values, 1)) == pytest.approx(54 / 70)
    assert aggregate(values, dict.fromkeys(values, 1) | {"a": 4}) == pytest.approx(0.78)


@pytest.mark.parametrize("weights", [{}, {"goal": 0}, {"goal": -1}, {"goal": float("nan")}, {"gaol": 1}])
def test_senseless_weights_are_refused(weights):
    with pytest.raises(UsageError):
        aggregate({"goal": 0.5}, weights)


@pytest.mark.parametrize(("decay", "returns"), [(0, [0.25, 0.10]), (0.5, [0.4625, 0.425]), (1, [1, 0.75])])
def test_verified_labels_are_the_shaped_rewards_and_their_decayed_sum(decay, returns):
    labels = verified([0.25, 0.35], 1.0, decay)
    assert labels == {"step": pytest.approx([0.25, 0.10]), "return": pytest.approx(returns)}
