"""Reads the scene files of docs/files.md. Types are checked here, and values by the engine."""

import json
import math
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from . import _shapes
from ._bodies import DEFAULTS
from ._fields import Field
from ._native import UINT32_MAX
from ._shapes import FIELDS, Shape

_MAX_DEPTH = 32
_MAX_NESTED_CHILDREN = 1 << 16  # compounds of named compounds can double with each line of a file

_SCENE_KEYS = (
    "version",
    "dimensions",
    "bodies",
    "shapes",
    "margin",
    "anchored_pairs",
    "exclude",
    "walls",
    "period",
)
_CHILD_KEYS = ("shape", "name", "position", "rotation", "angle")
_OTHER_NAMES = {"circle": "sphere", "polygon": "hull"}
_SHAPE_KEYS = {kind: keys for kind, keys in FIELDS.items() if keys} | {
    "hull": ("points",),
    "outline": ("points", "mode"),
    "mesh": ("points", "triangles", "edges", "file", "scale", "mode"),
    "height_field": ("heights", "spacing", "thickness"),
    "compound": ("children",),
}
_BODY_FIELDS: dict[str, Callable[[Field], Any]] = {
    **dict.fromkeys(("mass", "margin"), Field.number),
    **dict.fromkeys(("category", "mask"), Field.bits),
    "priority": lambda field: field.whole(-(2**31), 2**31 - 1),
    "actor": lambda field: field.whole(0, UINT32_MAX),
    **dict.fromkeys(("self_collision", "anchored", "enabled", "sensor"), Field.flag),
}


@dataclass(frozen=True)
class Scene:
    dimensions: int
    settings: dict[str, Any]
    columns: dict[str, Any]  # the arguments of World.add
    excluded: list[list[int]]
    names: dict[int, str]
    extras: dict[int | None, dict[str, Any]]


class _ShapeReader:
    def __init__(self, dimensions: int, named: Field) -> None:
        self.dimensions, self.named = dimensions, named
        self._made: dict[str, Shape] = {}
        self._children: dict[Shape, int] = {}  # of each compound, once inner ones are opened
        self._depth = 0
        for name in named.expect("an object", dict) if named else ():
            self.shape(Field(name, named.path, named.unknown))

    def placed(self, items: list[Field]) -> dict[str, Any]:
        """The shapes and poses of bodies or children."""
        width = self.dimensions
        positions: list[list[float]] = []
        rotations: list[float | list[float]] = []
        for item in items:
            position, angle, rotation = item["position"], item["angle"], item["rotation"]
            positions.append(position.vector(width) if position else [0.0] * width)
            if wrong := (rotation if width == 2 else angle):
                wrong.refuse("a 2D pose has an angle, and a 3D pose a rotation")
            if width == 2:
                rotations.append(angle.number() if angle else 0.0)
            else:
                rotations.append(rotation.vector(4) if rotation else [0, 0, 0, 1])
        shapes = [self.shape(item["shape"]) for item in items]
        return {"shapes": shapes, "positions": positions, "rotations": rotations}

    def shape(self, field: Field) -> Shape:
        name = field.expect("a shape, or the name of one", dict, str)
        if not isinstance(name, str):
            return self._make(field)
        if name not in self._made:
            if not self.named or not self.named[name]:
                field.refuse(f'"shapes" has none named "{name}"')
            self._made[name] = self._make(self.named[name])
        return self._made[name]

    def _make(self, field: Field) -> Shape:
        field.expect("a shape", dict)
        kind = field["type"].text()
        kind = _OTHER_NAMES.get(kind, kind)
        if kind not in _SHAPE_KEYS:
            field["type"].refuse(f'"{kind}" is not one of {", ".join(_SHAPE_KEYS)}')
        field.others(("type", *_SHAPE_KEYS[kind]))
        arguments = self._arguments(kind, field)
        try:
            shape: Shape = getattr(_shapes, kind)(**arguments)
            shape._for(self.dimensions)
        except ValueError as error:
            field.refuse(str(error))
        if kind == "compound":
            self._children[shape] = sum(self._children.get(each, 1) for each in arguments["shapes"])
        return shape

    def _arguments(self, kind: str, field: Field) -> dict[str, Any]:
        """Those of the function that makes a shape, whose parameters are named as a file's keys."""
        if kind == "compound":
            return self._compound(field)
        if kind == "mesh":
            return self._mesh(field)
        arguments: dict[str, Any] = {}
        for key in _SHAPE_KEYS[kind]:
            value = field[key]
            if not value and key in ("offset", "mode", "spacing", "thickness"):
                continue
            if key in ("size", "radii", "normal", "spacing"):
                arguments[key] = value.vector(2 if key == "spacing" else self.dimensions)
            elif key == "points":
                arguments[key] = value.rows(self.dimensions)
            elif key == "heights":
                first = next(value.items(), value)
                arguments[key] = value.rows(len(first.expect("a list", list)))
            else:
                arguments[key] = value.text() if key == "mode" else value.number()
        return arguments

    def _mesh(self, field: Field) -> dict[str, Any]:
        if field["file"]:
            field["file"].refuse(
                "the abut command and the playground read mesh files, but Python does not; "
                "list points and triangles"
            )
        width, scale = self.dimensions, field["scale"].number() if field["scale"] else 1
        if scale <= 0:
            field["scale"].refuse("must be above 0")
        points = field["points"].rows(width)
        parts = field["edges" if width == 2 else "triangles"].items()
        return {
            "points": np.multiply(points, scale),
            "triangles": [[i.whole(0, len(points) - 1) for i in p.items(width)] for p in parts],
            "mode": field["mode"].text() if field["mode"] else "solid",
        }

    def _compound(self, field: Field) -> dict[str, Any]:
        if self._depth == _MAX_DEPTH:
            field.refuse(f"compounds nest more than {_MAX_DEPTH} deep, or hold themselves")
        children = list(field["children"].items()) or field["children"].refuse("the list is empty")
        for child in children:
            child.others(_CHILD_KEYS)
        self._depth += 1
        arguments = self.placed(children)
        self._depth -= 1
        if sum(self._children.get(each, 0) for each in arguments["shapes"]) > _MAX_NESTED_CHILDREN:
            field.refuse(f"inner compounds bring more than {_MAX_NESTED_CHILDREN} children")
        return arguments


def _settings(root: Field, dimensions: int) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if field := root["margin"]:
        settings["margin"] = field.number()
    if field := root["anchored_pairs"]:
        settings["anchored_pairs"] = field.flag()
    if field := root["period"]:
        settings["period"] = field.vector(dimensions)
    if field := root["walls"]:
        field.others(("min", "max"))
        settings["walls"] = [
            [side.number() if side else far for side in corner.items(dimensions)]
            if corner
            else [far] * dimensions
            for corner, far in ((field["min"], -math.inf), (field["max"], math.inf))
        ]
    return settings


def _excluded(pairs: Field, names: dict[int, str], count: int) -> list[list[int]]:
    named: dict[str, list[int]] = {}
    for body, name in names.items():
        named.setdefault(name, []).append(body)

    def body_of(field: Field) -> int:
        if not isinstance(field.value, str):
            return field.whole(0, count - 1)
        found = named.get(field.value, [])
        if len(found) != 1:
            field.refuse(f'{len(found) or "no"} bodies are named "{field.value}"')
        return found[0]

    return [[body_of(end) for end in pair.items(2)] for pair in pairs.items()] if pairs else []


def _scene(root: Field) -> Scene:
    root.expect("a scene: an object with bodies", dict)
    if root["version"] and root["version"].whole(1, UINT32_MAX) > 1:
        root["version"].refuse(f"{root['version'].value} is newer than 1, which this abut reads")
    extras: dict[int | None, dict[str, Any]] = {None: root.others(_SCENE_KEYS)}
    dimensions = root["dimensions"].whole(2, 3) if root["dimensions"] else 3
    bodies = list(root["bodies"].items())
    keys = (*_CHILD_KEYS, *_BODY_FIELDS)
    extras |= {row: body.others(keys) for row, body in enumerate(bodies)}

    columns = _ShapeReader(dimensions, root["shapes"]).placed(bodies)
    for key, read in _BODY_FIELDS.items():
        if any(key in body.value for body in bodies):
            columns[key] = [read(body[key]) if body[key] else DEFAULTS[key] for body in bodies]
    names = {row: body["name"].text() for row, body in enumerate(bodies) if body["name"]}
    excluded = _excluded(root["exclude"], names, len(bodies))
    extras = {owner: others for owner, others in extras.items() if others}
    return Scene(dimensions, _settings(root, dimensions), columns, excluded, names, extras)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number that JSON has")


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in members:
        if key in result:
            raise ValueError(f'an object has the key "{key}" twice')
        result[key] = value
    return result


def read_scene(path: str | os.PathLike[str]) -> Scene:
    name, data = os.fspath(path), Path(path).read_bytes()
    unknown: dict[str, str] = {}
    try:
        root = json.loads(data, parse_constant=_refuse_constant, object_pairs_hook=_without_repeats)
        scene = _scene(Field(root, "", unknown))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name}: {error}") from None
    for place in unknown.values():
        warnings.warn(f"{name}: {place}: this key is unknown, and ignored", stacklevel=3)
    return scene
