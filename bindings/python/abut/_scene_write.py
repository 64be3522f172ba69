"""Writes the scene files of docs/files.md."""

import json
import math
import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Floats, Ints
from ._bodies import DEFAULTS, Bodies
from ._geometry import Geometry
from ._shapes import FIELDS, TYPES, Shape

Json = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    """All of a world's state at one moment."""

    dimensions: int
    settings: dict[str, Any]
    bodies: Bodies
    excluded: Ints
    history: bytes
    names: dict[int, str]
    extras: dict[int | None, Json]


class _Writer:
    """Names each geometry once in `shapes`, so that bodies share it again when they are read."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.named: Json = {}
        self._names: dict[int, str] = {}

    def placed(self, shapes: Shape, positions: Floats, rotations: Floats) -> list[Json]:
        """Bodies or children, with their shapes and poses."""
        records = np.broadcast_to(shapes._records, len(positions))
        columns = (records[name].tolist() for name in ("type", "size", "length", "geometry"))
        key, unturned = ("angle", 0) if self.dimensions == 2 else ("rotation", [0, 0, 0, 1])
        items = []
        for kind, size, length, address, position, rotation in zip(
            *columns, positions.tolist(), rotations.tolist(), strict=True
        ):
            if address:
                shape: str | Json = self._name(shapes._geometry[address])
            else:
                keys = FIELDS[TYPES[kind]]
                values = size[0] if keys[0] == "radius" else size[: self.dimensions], length
                shape = {"type": TYPES[kind], **dict(zip(keys, values, strict=False))}
            turn = {} if rotation == unturned else {key: rotation}
            items.append({"shape": shape, "position": position, **turn})
        return items

    def _name(self, geometry: Geometry) -> str:
        if geometry.address not in self._names:
            shape = {"type": geometry.kind, **self._fields(geometry)}
            name = self._names[geometry.address] = f"{geometry.kind}_{len(self.named)}"
            self.named[name] = shape
        return self._names[geometry.address]

    def _fields(self, geometry: Geometry) -> Json:
        recipe = geometry.recipe
        if geometry.kind == "support":
            raise ValueError("a shape made from a support function cannot be saved")
        if geometry.kind == "compound":
            return {"children": self.placed(**recipe)}
        keys = {"triangles": "edges"} if self.dimensions == 2 else {}
        return {keys.get(k, k): np.asarray(v).tolist() for k, v in recipe.items()}


def _bodies(writer: _Writer, world: Snapshot) -> list[Json]:
    bodies = world.bodies
    items = writer.placed(bodies.shapes, bodies.positions, bodies.rotations)
    for key, default in DEFAULTS.items():
        column = getattr(bodies, key)
        for row in np.flatnonzero(column != column.dtype.type(default)).tolist():
            value = column[row].item()
            # JavaScript's numbers hold 53 bits.
            items[row][key] = hex(value) if key in ("category", "mask") and value >> 53 else value
    for row, body in enumerate(bodies.ids.tolist()):
        if body in world.names:
            items[row] = {"name": str(world.names[body]), **items[row]}
        items[row] |= {k: v for k, v in world.extras.get(body, {}).items() if k not in items[row]}
    return items


def _text(world: Snapshot) -> str:
    """A body a line, so that files can be read and compared."""
    settings, writer = world.settings, _Writer(world.dimensions)
    bodies = _bodies(writer, world)
    optional = {
        "margin": float(settings["margin"]),
        "anchored_pairs": bool(settings["anchored_pairs"]),
        "period": settings["period"],
        "walls": settings["walls"]
        and {
            key: [side if math.isfinite(side) else None for side in corner]
            for key, corner in zip(("min", "max"), settings["walls"], strict=True)
        },
        "exclude": np.searchsorted(world.bodies.ids, world.excluded).tolist(),
        "shapes": writer.named,
    }
    scene = {"version": 1, "dimensions": world.dimensions}
    scene |= {key: value for key, value in optional.items() if value}
    scene |= {k: v for k, v in world.extras.get(None, {}).items() if k not in {*scene, "bodies"}}

    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    head = "".join(f"{dump(key)}: {dump(value)},\n " for key, value in scene.items())
    return "{" + head + '"bodies": [\n  ' + ",\n  ".join(map(dump, bodies)) + "]}\n"


def write_scene(path: str | os.PathLike[str], world: Snapshot) -> None:
    data, target = _text(world).encode(), Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        target.write_bytes(data)
        return
    target = target.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.json")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
