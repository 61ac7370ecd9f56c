"""A scenario's [room] table, and the Room that it describes."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from olfactbot.errors import UserError
from olfactbot.ranges import as_pair, in_order
from olfactbot.rooms.gaden import OCCUPANCY_NAME, read_occupancy
from olfactbot.rooms.gaden_project import Configuration, find_configuration
from olfactbot.rooms.room import Corner, Opening, Room
from olfactbot.rooms.voxels import voxel_room
from olfactbot.rooms.yaml_files import YAML_SUFFIXES
from olfactbot.scenarios.homes import home
from olfactbot.settings import Settings

MAX_ROOM_M = 1000.0

Length = Annotated[float, Field(gt=0, le=MAX_ROOM_M)]
PlanNumber = Annotated[int, Field(ge=0, le=10**9, strict=True)]
PlanNumbers = Annotated[tuple[PlanNumber, PlanNumber], BeforeValidator(as_pair), AfterValidator(in_order)]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


class BoxSettings(Settings):
    low_m: Corner
    high_m: Corner
    mapped: bool = True
    """Whether the car's map shows it."""

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        if any(low >= high for low, high in zip(self.low_m, self.high_m, strict=True)):
            raise UserError("each of low_m's x, y and z must be below high_m's. Swap or widen them.")
        return self


class OpeningSettings(Settings):
    """A rectangle on a wall or a box; or, in a room made of STL files, one more of them."""

    low_m: Corner | None = None
    high_m: Corner | None = None
    file: Path | None = None
    inflow_m_s: float | None = Field(None, ge=-50, le=50)

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        if [self.low_m, self.high_m].count(None) != (2 if self.file else 0):
            raise UserError("an opening needs either low_m and high_m, or an STL file.")
        if self.low_m and self.high_m:
            sides = sorted(high - low for low, high in zip(self.low_m, self.high_m, strict=True))
            if sides[0] < 0 or sides[1] == 0:
                raise UserError("two of high_m's x, y and z must be above low_m's, and the third no lower.")
        return self


class RoomSettings(Settings):
    size_m: tuple[Length, Length, Length] = (10.0, 6.0, 3.0)
    file: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = Field((), max_length=1000)
    """A ROS map, a GADEN project or occupancy grid, or STL files, in place of `size_m`."""
    plans: PlanNumbers | None = None
    """A generated home's number, or the first and last that episodes draw from, in place of `size_m`."""
    boxes: tuple[BoxSettings, ...] = Field((), max_length=10_000)
    openings: tuple[OpeningSettings, ...] = Field((), max_length=200)
    outdoors: bool = False
    floor_m: float | None = None
    """By default, the level on which most of the air stands."""
    height_m: Length = 3.0
    """Of a ROS map's walls."""
    cell_m: float = Field(0.1, ge=0.001)
    unit_m: PositiveFloat = 1.0
    air_point_m: Corner | None = None
    """These three are for STL files."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        meshes = [*self.file, *(opening.file for opening in self.openings if opening.file)]
        if len(meshes) > len(self.file[:1]) and not (self.file and all(map(_is_stl, meshes))):
            raise UserError(
                "only STL files can be combined. Give one map or grid, and its openings by their corners."
            )
        return self

    @model_validator(mode="after")
    def _check_plans(self) -> Self:
        if self.plans and (self.file or self.outdoors or self.size_m != RoomSettings().size_m):
            raise UserError("plans gives the whole room. Leave out size_m, file and outdoors.")
        return self

    @property
    def varies(self) -> bool:
        """Whether episodes differ in their floor plan."""
        return self.plans is not None and self.plans[0] < self.plans[1]

    @property
    def occupancy(self) -> Path | None:
        """The GADEN grid that the room comes from, if it does."""
        if not self.file:
            return None
        if (path := self.file[0]).suffix.lower() == ".csv" and not path.is_dir():
            return path
        if not (path / OCCUPANCY_NAME).is_file() and (configuration := find_configuration(path)):
            path = configuration.path.parent
        return path / OCCUPANCY_NAME if (path / OCCUPANCY_NAME).is_file() else None

    def build(self) -> Room:
        room = self._bare()
        unmapped = (len(room.boxes_m) + n for n, box in enumerate(self.boxes) if not box.mapped)
        boxes_m = np.array([(*box.low_m, *box.high_m) for box in self.boxes]).reshape(-1, 6)
        drawn = {
            number: Opening(opening.low_m, opening.high_m, opening.inflow_m_s)
            for number, opening in enumerate(self.openings)
            if opening.low_m and opening.high_m
        }
        room = replace(
            room,
            boxes_m=np.vstack([room.boxes_m, boxes_m]),
            # What overhangs the wall carries no air.
            openings=(
                *(Opening(room.clip(o.low_m), room.clip(o.high_m), o.inflow_m_s) for o in drawn.values()),
                *room.openings,
            ),
            outdoors=self.outdoors,
            floor_m=room.floor_m if self.floor_m is None else self.floor_m,
            unmapped=(*room.unmapped, *unmapped),
        )
        if not room.low_m[2] <= room.floor_m < room.high_m[2]:
            raise UserError(f"room.floor_m must be between {room.low_m[2]:g} and {room.high_m[2]:g}.")
        extent = f"The room runs from {list(room.low_m)} to {list(room.high_m)}"
        for number, box in enumerate(self.boxes):
            if np.equal(room.clip(box.low_m), room.clip(box.high_m)).any():
                raise UserError(f"room.boxes.{number} lies outside the room. {extent}; move the box into it.")
        for number, opening in drawn.items():
            if not room.has_surface_in(opening):
                raise UserError(
                    f"room.openings.{number} lies on no wall and no box. {extent}; move it onto a surface, "
                    "or give it some depth so that it takes in a ragged one."
                )
        return room

    def _bare(self) -> Room:
        if not self.plans:
            return self._imported() if self.file else Room((0.0, 0.0, 0.0), self.size_m)
        first, last = self.plans
        if self.varies:
            raise UserError(
                f"room.plans gives {last - first + 1} floor plans, and only a simulated search can draw "
                f"among them. Choose one, as in room.plans = {first}."
            )
        return home(first)

    def _imported(self) -> Room:
        path = self.file[0]
        if occupancy := self.occupancy:
            return voxel_room(read_occupancy(occupancy), str(occupancy))
        if configuration := find_configuration(path):
            return self._with_meshes_of(configuration)._imported()
        if _is_stl(path):
            from olfactbot.rooms.stl import read_meshes

            meshes = [(opening.file, opening.inflow_m_s) for opening in self.openings if opening.file]
            voxels = read_meshes(
                self.file, [file for file, _ in meshes], self.cell_m, self.air_point_m, self.unit_m
            )
            return voxel_room(voxels, str(path), [inflow_m_s for _, inflow_m_s in meshes])
        if path.suffix.lower() in YAML_SUFFIXES:
            from olfactbot.rooms.ros import read_map

            return voxel_room(read_map(path, self.height_m), str(path))
        raise UserError(
            f"room.file: {path} is not a room. Give a ROS map's .yaml file, .stl files, or GADEN's project, "
            f"config.yaml or {OCCUPANCY_NAME}."
        )

    def _with_meshes_of(self, configuration: Configuration) -> "RoomSettings":
        """The scenario's own cell_m and air_point_m, where it sets them, replace the configuration's."""
        if not configuration.solids or not all(map(_is_stl, configuration.solids + configuration.outlets)):
            raise UserError(f"{configuration.path}: list the room's .stl files under models, and no others.")
        return RoomSettings(
            file=tuple(configuration.solids),
            openings=tuple(OpeningSettings(file=file) for file in configuration.outlets),
            cell_m=configuration.cell_m if self.cell_m == RoomSettings().cell_m else self.cell_m,
            air_point_m=self.air_point_m or configuration.air_point_m,
            unit_m=self.unit_m,
        )


def _is_stl(path: Path) -> bool:
    return path.suffix.lower() == ".stl"
