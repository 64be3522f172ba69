"""C, Python and WebAssembly give the same contact bytes.

This needs the web package built, so pytest runs it only when it is named, as by
`scripts/test bindings`. Scenes that Python saves are opened by the playground's own reader.
"""

import subprocess

import numpy as np
import pytest
from support import ROOT, SCENES, crowd

import abut


def packed(pairs, normals, distances, counts, points, point_distances):
    wholes = [np.asarray(column, "<u4") for column in (pairs, counts)]
    reals = [np.asarray(column, "<f8") for column in (normals, distances, points, point_distances)]
    return b"".join(column.tobytes() for column in wholes + reals)


def from_python(world):
    found = world.detect()
    points = found.points
    return packed(
        found.pairs,
        found.normals,
        found.distances,
        np.diff(found.offsets),
        points.positions,
        points.distances,
    )


def from_c(output):
    """The command prints numbers that read back exactly."""
    found = output["contacts"]
    points = [point for contact in found for point in contact["points"]]
    return packed(
        [(contact["a"], contact["b"]) for contact in found],
        [contact["normal"] for contact in found],
        [contact["distance"] for contact in found],
        [len(contact["points"]) for contact in found],
        [point["position"] for point in points],
        [point["distance"] for point in points],
    )


def from_wasm(path):
    script = ROOT / "bindings/web/test/contact-bytes.js"
    return subprocess.run(["node", script, path], stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("source", [2, 3, *SCENES], ids=["2D", "3D", "every key", "every key, 2D"])
def test_c_python_and_wasm_give_the_same_contact_bytes(source, command, tmp_path):
    world = crowd(source, 1000, margin=0.05) if source in (2, 3) else abut.World.load(source)
    path, expected = tmp_path / "scene.json", from_python(world)
    world.save(path)
    assert len(world.detect()) > len(world) / 3
    assert from_c(command("detect", path, "--json")) == expected
    assert from_wasm(path) == expected
