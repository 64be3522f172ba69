import subprocess
import sys
from pathlib import Path

import numpy as np

import abut

ROOT = Path(__file__).parents[3]
SCENES = [ROOT / "tests/cli/data/every_key.json", ROOT / "tests/cli/data/every_key_2d.json"]
CUBE = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def crowd(dimensions=3, count=300, seed=1, **settings):
    """Turned bodies of every shape that a file can hold, most of them overlapping another."""
    random = np.random.default_rng(seed)
    size = np.array([0.9, 0.6, 1.2])[:dimensions]
    rock = abut.hull(random.normal(size=(12, dimensions)) / 3)
    shapes = [
        abut.sphere(0.5),
        abut.box(size),
        abut.capsule(0.3, 0.8),
        abut.ellipsoid(size / 2),
        rock,
    ]
    shapes.append(abut.compound([rock, abut.sphere(0.3)], [size / 2, -size / 2]))
    if dimensions == 3:
        shapes += [
            abut.cylinder(0.4, 1),
            abut.cone(0.4, 1),
            abut.height_field(random.random((3, 3)) / 4, (0.5, 0.5)),
        ]
        shapes.append(abut.mesh(np.eye(4, 3), [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]))
        turns = random.normal(size=(count, 4))
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    else:
        shapes.append(abut.outline([[0, 0], [1, 0], [0.3, 0.3], [0, 1]]))
        turns = random.uniform(-4, 4, count)
    world = abut.World(dimensions, **settings)
    places = random.random((count, dimensions)) * count ** (1 / dimensions)
    world.add([shapes[i % len(shapes)] for i in range(count)], places, turns)
    return world


def contact_bytes(contacts):
    columns = contacts.pairs, contacts.normals, contacts.distances, contacts.offsets
    columns += contacts.points.positions, contacts.points.distances, contacts.points.features
    return b"".join(column.tobytes() for column in columns)


def run_python(source):
    """Runs a program in an interpreter of its own, and returns what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", source],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
