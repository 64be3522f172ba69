"""The engine's shared geometry, each with the recipe that makes the same bits again."""

import ctypes
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._arrays import Array, Floats, choice, new_poses, rows, view
from ._native import call_for_pointer, release_geometry
from ._structs import new_def

if TYPE_CHECKING:
    from ._shapes import Shape

MESH_MODES = ("solid", "container", "surface")
_Vector = ctypes.POINTER(ctypes.c_double * 3)
_SupportFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p, _Vector, _Vector)


class Support:
    """A Python function as a support function. An exception cannot cross the engine, so it waits
    here, and the shape acts as a point until the call ends."""

    def __init__(self, function: Callable[[Floats], ArrayLike], dimensions: int) -> None:
        errors: list[BaseException] = []

        def answer(_context: int, direction: Any, point: Any) -> None:
            point[0][:] = 0, 0, 0
            if errors:
                return
            try:
                given = function(np.array(direction[0][:dimensions]))
                (found,) = rows("the support point", given, dimensions)
                if not np.isfinite(found).all():
                    raise ValueError(f"the support point {found} is not finite")
                point[0][:dimensions] = found.tolist()
            except BaseException as error:
                errors.append(error)

        self.errors = errors
        self.callback = _SupportFunction(answer)


def raise_pending(supports: Iterable[Support]) -> None:
    """Raises what a support function raised during the last call, if any did."""
    errors = []
    for support in supports:
        errors += support.errors
        support.errors.clear()
    if errors:
        raise errors[0]


class Geometry:
    """One reference to an abut_geometry. `recipe` is the arguments of the function that makes such
    a shape, checked, as its type's _make method takes them."""

    def __init__(self, kind: str, dimensions: int, recipe: dict[str, Any]) -> None:
        self.kind, self.dimensions, self.recipe = kind, dimensions, recipe
        self.supports: set[Support] = set()
        self.address: int = getattr(self, f"_make_{kind}")(**recipe)
        weakref.finalize(self, release_geometry, self.address).atexit = False
        raise_pending(self.supports)
        # Roughly its bytes, by which a world judges when to look for geometry that it has let go.
        self.weight: int = 1000 + sum(getattr(value, "nbytes", 0) for value in recipe.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Geometry, (self.kind, self.dimensions, self.recipe)

    def _make_hull(self, points: Floats) -> int:
        count = len(points)
        return call_for_pointer("hull_create", self.dimensions, count, view(points, count), None)

    def _make_mesh(self, points: Floats, triangles: Array, mode: str) -> int:
        mesh = new_def(
            _structs.mesh_def,
            dimensions=self.dimensions,
            mode=choice("mode", mode, MESH_MODES),
            point_count=len(points),
            points=view(points, len(points)),
            part_count=len(triangles),
            indices=triangles.ctypes.data,
        )
        return call_for_pointer("mesh_create", mesh)

    def _make_height_field(self, heights: Floats, spacing: Floats, thickness: float) -> int:
        field = new_def(
            _structs.height_field_def,
            rows=heights.shape[0],
            columns=heights.shape[1],
            heights=view(heights.reshape(-1), heights.size),
            spacing=tuple(spacing),
            thickness=thickness,
        )
        return call_for_pointer("height_field_create", field)

    def _make_compound(self, shapes: "Shape", positions: Floats, rotations: Floats) -> int:
        poses = new_poses(self.dimensions, len(positions), positions, rotations)
        children = np.zeros(len(poses), _structs.child)
        children["shape"], children["pose"] = shapes._for(self.dimensions), poses
        self.supports = shapes._supports()
        return call_for_pointer("compound_create", self.dimensions, len(children), children, None)

    def _make_support(self, function: Callable[[Floats], ArrayLike], dimensions: int) -> int:
        support = Support(function, dimensions)
        self.supports = {support}
        address = ctypes.cast(support.callback, ctypes.c_void_p)
        definition = new_def(_structs.support_def, dimensions=dimensions, support=address)
        return call_for_pointer("support_create", definition)
