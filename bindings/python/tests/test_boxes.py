import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import abut


def brute_pairs(mins, maxs):
    meet = ((mins[:, None] <= maxs) & (mins <= maxs[:, None])).all(axis=2)
    return np.argwhere(np.triu(meet, 1))


FORMS = {
    "doubles": lambda a: a,
    "floats": lambda a: a.astype(np.float32),
    "integers": lambda a: a.astype(np.int16),
    "lists": lambda a: a.tolist(),
    "column-major": np.asfortranarray,
    "big-endian": lambda a: a.astype(">f8"),
    "strided": lambda a: np.hstack([a, a])[:, : a.shape[1]],
    "backwards": lambda a: a[::-1].copy()[::-1],
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape),
}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("form", FORMS)
def test_pairs_are_those_of_brute_force_from_any_array(form, dimensions):
    random = np.random.default_rng(2)
    mins = random.integers(0, 40, (400, dimensions)).astype(float)
    maxs = mins + random.integers(0, 6, mins.shape)
    pairs = abut.overlapping_pairs(FORMS[form](mins), FORMS[form](maxs))
    assert_array_equal(pairs, brute_pairs(mins, maxs))


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("step", "origin"), [(1, 0), (0.1, 0), (0.1, 3000), (0.1, 1e9), (1e40, 0)])
def test_touching_spheres_are_those_of_brute_force_and_of_a_world(dimensions, step, origin):
    """On a grid many pairs touch exactly, or miss by a rounding error."""
    random = np.random.default_rng(6)
    centres = random.integers(-20, 20, (500, dimensions)) * step + origin
    radii = random.integers(1, 4, 500) * step
    meet = np.linalg.norm(centres[:, None] - centres, axis=2) <= radii[:, None] + radii
    pairs, world = abut.touching_spheres(centres, radii), abut.World(dimensions)
    assert_array_equal(pairs, np.argwhere(np.triu(meet, 1)))
    world.add(abut.sphere(radii), centres)
    assert_array_equal(pairs, world.detect().pairs)


def test_spheres_whose_squares_underflow_are_still_told_apart():
    centres = np.array([[0, 0], [1.5, 1.5], [0, -2]]) * 2.0**-700
    assert abut.touching_spheres(centres, 2.0**-700).tolist() == [[0, 2]]


def test_bad_spheres_are_named():
    with pytest.raises(ValueError, match="radii, row 1: -1"):
        abut.touching_spheres([[0, 0], [1, 1]], [1, -1])
    with pytest.raises(ValueError, match="centres, row 1: nan"):
        abut.touching_spheres([[0, 0], [1, np.nan]], 1)


def test_no_boxes_and_one_box_have_no_pairs():
    for corners in ([], np.empty((0, 3)), [[0, 0]]):
        assert abut.overlapping_pairs(corners, corners).shape == (0, 2)
        assert abut.touching_spheres(corners, 1).shape == (0, 2)
        assert abut.settle_boxes(corners, corners).clean


@pytest.mark.parametrize(
    ("mins", "maxs", "error", "message"),
    [
        ([[0, 0], [np.nan, 0]], [[1, 1], [1, 1]], ValueError, "row 1: x is NaN"),
        ([[0, 2]], [[1, 1]], ValueError, "row 0: the box is inverted"),
        ([[0, 0], [0, 0]], [[1, 1]], ValueError, r"maxs has \(1, 2\)"),
        ([[0] * 4], [[1] * 4], ValueError, "2 or 3 numbers"),
        ([["0", "0"]], [[1, 1]], TypeError, "mins"),
        ([[0j, 0]], [[1, 1]], TypeError, "mins"),
    ],
)
def test_bad_boxes_are_named(mins, maxs, error, message):
    with pytest.raises(error, match=message):
        abut.overlapping_pairs(mins, maxs)


def test_the_limit_on_pairs_can_be_set():
    corners = np.zeros((100, 2))
    assert len(abut.overlapping_pairs(corners, corners)) == 4950
    with pytest.raises(abut.LimitError, match="max_pairs"):
        abut.overlapping_pairs(corners, corners, max_pairs=100)


def test_a_tree_follows_edits_and_answers_queries():
    tree = abut.Tree(2)
    tree.set([[0, 0], [5, 0], [9, 0]], [[1, 1], [6, 1], [10, 1]], ids=[7, 3, 9])
    tree.set([1, 1], [2, 2], ids=3)
    tree.rebuild()
    assert tree.pairs().tolist() == [[3, 7]]
    assert_array_equal(tree.bounds([3]), [[[1, 1]], [[2, 2]]])
    assert tree.cast_rays([-2, 0.5], [1, 0], "all").distances.tolist() == [2, 11]
    assert tree.nearest_to_points([[8, 0]]).ids.tolist() == [9]
    assert tree.overlap_boxes([1, 1], [9, 1]).ids.tolist() == [3, 7, 9]
    assert (tree.nodes().maxs[0] >= [10, 2]).all()
    tree.remove(7)
    assert (len(tree), len(tree.pairs())) == (2, 0)


def test_two_cards_share_the_move_unless_one_is_anchored():
    centres = np.array([[0.0, 0], [40, 0]])
    shared = abut.settle_boxes(centres, [50, 30], slop=0)
    assert_allclose(shared.centres, [[-5, 0], [45, 0]], atol=0.5)
    assert_array_equal(shared.moves.before, centres)
    assert_array_equal(shared.moves.after, shared.centres)
    held = abut.settle_boxes(centres, [50, 30], slop=0, gap=2, anchored=[True, False])
    assert_allclose(held.centres, [[0, 0], [52, 0]], atol=0.5)
    assert held.moves.ids.tolist() == [1]


def test_settled_boxes_are_apart_inside_their_walls_and_on_the_grid():
    random = np.random.default_rng(3)
    centres, sizes = random.normal(100, 40, (200, 2)), random.integers(4, 14, (200, 2))
    result = abut.settle_boxes(
        centres, sizes, slop=0, gap=1, walls=(0, 0, 220, 220), snap=1, snap_point="corner"
    )
    mins, maxs = result.centres - sizes / 2, result.centres + sizes / 2
    assert result.clean
    assert len(brute_pairs(mins, maxs)) == 0
    assert 0 <= mins.min() < maxs.max() <= 220
    assert_array_equal(mins, mins.round())


def test_no_room_is_reported():
    result = abut.settle_boxes([[1, 1], [1, 1]], [2, 2], walls=([0, 0], [3, 3]))
    assert not result.clean
    assert result.overlapping.tolist() == [0, 1]
