"""Furnished floor plans of small flats, each generated from its number.

Lengths are counted in steps of 0.15 m until the end, so that the airflow's cells can follow every box.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from olfactbot.rooms.room import Corner, Opening, Room

STEP_M = 0.15
CEILING_M, LINTEL_M, SILL_M = 2.5, 2.1, 0.9
LARGEST = Room((0.0, 0.0, 0.0), (12.5, 12.5, CEILING_M))
"""Every plan fits in this."""
DOOR_STEPS, WINDOW_STEPS, HALL_STEPS = (4, 6), (4, 7), (8, 10)
PASSAGE_STEPS = 4
"""Furniture leaves a way this wide to every door."""
UNMAPPED_SHARE = 0.2
PLACINGS = 40

# Length along the wall and depth, in steps; height in metres; and whether it stands clear of the walls.
SOFA, ARMCHAIR, SIDEBOARD = (13, 6, 0.75, False), (5, 5, 0.75, False), (9, 3, 0.45, False)
TABLE, COFFEE_TABLE, DESK = (8, 5, 0.75, True), (6, 4, 0.45, True), (8, 4, 0.75, False)
BED, SINGLE_BED, BEDSIDE = (10, 13, 0.45, False), (13, 6, 0.45, False), (3, 3, 0.45, False)
WARDROBE, SHELVES, CHEST = (8, 4, 2.1, False), (6, 2, 2.1, False), (6, 3, 0.9, False)
COUNTER, FRIDGE = (14, 4, 0.9, False), (4, 4, 2.1, False)
BATH, BASIN, WASHER = (11, 5, 0.45, False), (4, 3, 0.9, False), (4, 4, 0.9, False)
FURNITURE = (  # From the largest room down.
    (SOFA, TABLE, SIDEBOARD, COFFEE_TABLE, SHELVES, ARMCHAIR, CHEST),
    (BED, WARDROBE, BEDSIDE, CHEST, DESK),
    (COUNTER, FRIDGE, TABLE, WASHER),
    (SINGLE_BED, DESK, SHELVES, CHEST),
    (BATH, BASIN, WASHER),
    (DESK, SHELVES, ARMCHAIR),
)
HALL_FURNITURE = (SHELVES, BEDSIDE)


class Patch(NamedTuple):
    """A rectangle of floor. `patch[axis]` is where it starts, and `patch[axis + 2]` where it ends."""

    west: int
    south: int
    east: int
    north: int

    @property
    def cells(self) -> tuple[slice, slice]:
        return slice(max(self.west, 0), self.east), slice(max(self.south, 0), self.north)

    @property
    def area(self) -> int:
        return self.length(0) * self.length(1)

    def length(self, axis: int) -> int:
        return self[axis + 2] - self[axis]

    def spanning(self, axis: int, low: int, high: int) -> "Patch":
        return Patch(self.west, low, self.east, high) if axis else Patch(low, self.south, high, self.north)

    def grown(self, axis: int, by: int) -> "Patch":
        return self.spanning(axis, self[axis] - by, self[axis + 2] + by)

    def part(self, axis: int, length: int, margin: int, rng: Random) -> "Patch":
        low = rng.randint(self[axis] + margin, self[axis + 2] - margin - length)
        return self.spanning(axis, low, low + length)

    def corners_m(self, bottom_m: float, top_m: float) -> tuple[Corner, Corner]:
        west, south, east, north = (round(STEP_M * steps, 2) for steps in self)
        return (west, south, bottom_m), (east, north, top_m)


def home(number: int) -> Room:
    """Generate a furnished flat of 2 to 6 rooms and 30 to 90 m², with a draught through it.

    Args:
        number: Any whole number from 0 up. It always gives the same plan.
    """
    rng = Random(number)
    count = 2 + number % 5
    area_m2, aspect = 31 + 11.5 * (count - 2) + rng.uniform(0, 11.5), rng.uniform(1, 1.6)
    sides = [round(math.sqrt(area_m2 * stretch) / STEP_M) for stretch in (aspect, 1 / aspect)]
    flat = Patch(0, 0, *rng.sample(sides, 2))
    rooms, halls, walls = _divide(flat, count, rng)
    doors = _doors([*halls, *rooms], rng)
    openings = list(_draught(flat, rooms, rng))

    free = np.ones((flat.east, flat.north), bool)
    walls = _cut(walls, doors)
    for wall in walls:
        free[wall.cells] = False
    kept_clear = np.zeros_like(free)
    for gap in (*doors, *(gap for gap, _ in openings)):
        kept_clear[gap.grown(int(gap.length(1) < gap.length(0)), PASSAGE_STEPS).cells] = True
    furniture = [
        placed.corners_m(0.0, piece[2])
        for room, pieces in (*zip(rooms, FURNITURE, strict=False), *((h, HALL_FURNITURE) for h in halls))
        for piece in pieces
        if (placed := _place(piece, room, free, kept_clear, rng))
    ]
    boxes = [wall.corners_m(0.0, CEILING_M) for wall in walls]
    boxes += [door.corners_m(LINTEL_M, CEILING_M) for door in doors]
    unmapped = rng.sample(range(len(furniture)), round(UNMAPPED_SHARE * len(furniture)))
    return Room(
        *flat.corners_m(0.0, CEILING_M),
        np.reshape(boxes + furniture, (-1, 6)),
        tuple(opening for _, opening in openings),
        unmapped=tuple(len(boxes) + piece for piece in sorted(unmapped)),
    )


def _divide(flat: Patch, count: int, rng: Random) -> tuple[list[Patch], list[Patch], list[Patch]]:
    """The rooms from the largest down, the hall if there is one, and the walls between them."""
    walls = []

    def split(room: Patch, axis: int, length: float) -> list[Patch]:
        at = room[axis] + round(length)
        walls.append(room.spanning(axis, at, at + 1))
        return [room.spanning(axis, room[axis], at), room.spanning(axis, at + 1, room[axis + 2])]

    def halve(room: Patch) -> list[Patch]:
        axis = int(room.length(1) > room.length(0))
        return split(room, axis, room.length(axis) * rng.uniform(0.36, 0.62))

    living, rest = sorted(halve(flat), key=lambda room: room.area, reverse=count == 2)
    rooms, halls = [rest], []
    if count >= 4 and rng.random() < 0.6:
        across, width = int(rest.length(1) == flat.length(1)), rng.randint(*HALL_STEPS)
        near, beyond = split(rest, across, (rest.length(across) - width - 2) * rng.uniform(0.42, 0.58))
        hall, far = split(beyond, across, width)
        rooms, halls = [near, far], [hall]
    while 1 + len(rooms) + len(halls) < count:
        rooms.sort(key=lambda room: room.area)
        rooms += halve(rooms.pop())
    return sorted([living, *rooms], key=lambda room: -room.area), halls, walls


def _doors(rooms: list[Patch], rng: Random) -> list[Patch]:
    """Doors that join every room, through the earliest rooms where they can, and now and then one more."""
    groups, doors = list(range(len(rooms))), []
    for (i, one), (j, other) in combinations(enumerate(rooms), 2):
        # Between neighbours, their overlap runs backwards across the wall.
        shared = Patch(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
        across, width = int(shared.length(1) == -1), rng.randint(*DOOR_STEPS)
        adjoin = shared.length(across) == -1 and shared.length(1 - across) >= DOOR_STEPS[1] + 2
        if adjoin and (groups[i] != groups[j] or rng.random() < 0.15):
            wall = shared.spanning(across, shared[across + 2], shared[across])
            doors.append(wall.part(1 - across, width, 1, rng))
            groups = [groups[i] if group == groups[j] else group for group in groups]
    return doors


def _cut(walls: list[Patch], doors: list[Patch]) -> list[Patch]:
    for door in doors:
        axis = int(door.length(1) > door.length(0))
        low, high = door[axis], door[axis + 2]
        (wall,) = (w for w in walls if w.spanning(axis, low, high) == door and w[axis] < low < w[axis + 2])
        walls = [each for each in walls if each != wall]
        walls += [wall.spanning(axis, wall[axis], low), wall.spanning(axis, high, wall[axis + 2])]
    return walls


def _draught(flat: Patch, rooms: list[Patch], rng: Random) -> Iterator[tuple[Patch, Opening]]:
    """Open windows on the windward side, and windows or a door in other rooms on the lee side."""
    sides = []
    for side in rng.sample(range(4), 4):
        windward, lee = (
            [room for room in rooms if room[each] == flat[each]] for each in (side, (side + 2) % 4)
        )
        inlets = rng.sample(windward, min(rng.randint(1, 2), len(windward)))
        if lee := [room for room in lee if room not in inlets]:
            sides.append((side, inlets, rng.sample(lee, min(rng.randint(1, 2), len(lee)))))
    side, inlets, outlets = sides[0]
    for room in (*inlets, *outlets):
        at = flat[side if room in inlets else (side + 2) % 4]
        is_door = room == outlets[0] and rng.random() < 0.5
        width = DOOR_STEPS[1] if is_door else rng.randint(*WINDOW_STEPS)
        wall, along = room.spanning(side % 2, at, at), 1 - side % 2
        gap = wall.part(along, min(width, wall.length(along) - 4), 2, rng)
        inflow_m_s = round(rng.uniform(0.25, 0.6), 2) if room in inlets else None
        yield gap, Opening(*gap.corners_m(0.0 if is_door else SILL_M, LINTEL_M), inflow_m_s)


def _place(
    piece: tuple[int, int, float, bool], room: Patch, free: np.ndarray, kept_clear: np.ndarray, rng: Random
) -> Patch | None:
    """Stand a piece in the room and take its floor from `free`, unless it would be in the way anywhere."""
    from scipy import ndimage

    length, depth, _, in_the_middle = piece
    margin = PASSAGE_STEPS * in_the_middle
    for _ in range(PLACINGS):
        axis = rng.randint(0, 1)
        if length + 2 * margin > room.length(axis) or depth + 2 * PASSAGE_STEPS > room.length(1 - axis):
            continue
        spot = room.part(axis, length, margin, rng)
        if in_the_middle:
            spot = spot.part(1 - axis, depth, margin, rng)
        else:
            low = rng.choice([room[1 - axis], room[3 - axis] - depth])
            spot = spot.spanning(1 - axis, low, low + depth)
        around = spot.grown(0, margin // 2).grown(1, margin // 2)
        if not free[around.cells].all() or kept_clear[spot.cells].any():
            continue
        free[spot.cells] = False
        if ndimage.label(ndimage.binary_erosion(free, np.ones((PASSAGE_STEPS,) * 2)))[1] == 1:
            return spot
        free[spot.cells] = True
    return None
