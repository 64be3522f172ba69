"""Times finding the touching pairs of equal spheres, beside SciPy's cKDTree.

Each run starts from an array of centres, and ends with an array of pairs, having freed the rest.
abut runs on one thread, as query_pairs does, and the times are that thread's processor time.
Only abut's pairs are sorted, and a world also finds their normals and depths.

python bindings/python/bench/spheres.py [COUNT]
"""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

import abut

Centres = NDArray[np.float64]
Pairs = NDArray[np.int64]
RADIUS = 0.5
ROUNDS = 9


def by_scipy(centres: Centres) -> Pairs:
    return np.asarray(cKDTree(centres).query_pairs(2 * RADIUS, output_type="ndarray"))


def by_one_liner(centres: Centres) -> Pairs:
    return abut.touching_spheres(centres, RADIUS, threads=1)


def by_world(centres: Centres) -> Pairs:
    world = abut.World(threads=1, report=())
    world.add(abut.sphere(RADIUS), centres)
    return world.detect().pairs


def compare(centres: Centres, *finders: Callable[[Centres], Pairs]) -> None:
    expected = np.unique(by_scipy(centres), axis=0)
    if not all(np.array_equal(finder(centres), expected) for finder in finders):
        sys.exit("the pairs differ")
    seconds: dict[str, list[float]] = {}
    for finder in (by_scipy, *finders) * ROUNDS:
        start = time.thread_time()
        finder(centres)
        seconds.setdefault(finder.__name__, []).append(time.thread_time() - start)
    for name, times in seconds.items():
        ratio = median(seconds["by_scipy"]) / median(times)
        print(f"  {name:16} {median(times) * 1e3:7.1f} ms {ratio:5.1f}x  {len(expected)} pairs")


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    for fill in (0.05, 0.3):
        print(f"{count} spheres that fill {fill:.0%} of a cube")
        side = (count * 4 / 3 * np.pi * RADIUS**3 / fill) ** (1 / 3)
        compare(np.random.default_rng(1).uniform(0, side, (count, 3)), by_one_liner, by_world)


if __name__ == "__main__":
    main()
