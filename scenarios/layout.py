"""Drawing one episode from a scenario's ranges: where the sources, the car and the crates stand."""

import math
from dataclasses import dataclass, replace

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.messages import Mission, Point, Pose
from olfactbot.odometry import wrap
from olfactbot.plumes.plume import Pulse, Source
from olfactbot.ranges import draw, ends
from olfactbot.rooms.plan import FLOOR_TOLERANCE_M, FloorPlan
from olfactbot.rooms.room import Room
from olfactbot.rooms.routes import FloorCells
from olfactbot.scenarios.air import build_air
from olfactbot.scenarios.schema import Scenario, SourceSettings, StartSettings
from olfactbot.scenarios.winds import rough_wind

ATTEMPTS = 2000
LAYOUT_ATTEMPTS = 30
MARGIN_M = 0.03
HIGHEST_FURNITURE_M = 1.0


@dataclass(frozen=True)
class Layout:
    """The truth of an episode."""

    room: Room
    """With the crates."""
    sources: tuple[Source, ...]
    goals_m: tuple[Point, ...]
    """The sources of the mission's gas, or the peak."""
    start: Pose


def draw_layout(scenario: Scenario, room: Room, rng: np.random.Generator) -> Layout:
    """A layout in which the car can reach a goal."""
    # Drawn once, or the attempts that fail would change the share.
    raised = [each.on_furniture > 0 and rng.random() < each.on_furniture for each in scenario.sources]
    try:
        for attempts_left in reversed(range(LAYOUT_ATTEMPTS)):
            sources = tuple(_draw_source(scenario, n, room, rng, up) for n, up in enumerate(raised))
            goals_m = tuple(source.position_m[:2] for source in sources if source.gas == scenario.search.gas)
            peak = _Peak(scenario, room, sources, rng) if scenario.search.goal == "peak" else None
            goals_m = (peak.point_m,) if peak else goals_m
            try:
                start = draw_start(scenario, room, rng, goals_m, peak)
            except UserError:
                # In the middle of a small room, a source may have no start far enough away.
                if attempts_left and any(map(_is_anywhere, scenario.sources)):
                    continue
                raise
            layout = Layout(room, sources, goals_m, start)
            layout = replace(layout, room=_with_crates(scenario, layout, rng))
            if _is_solvable(scenario, layout, raised):
                return layout
        raise UserError(
            "the car cannot get from its start to within search.found_radius_m of a source. Move one of "
            "them, or leave a gap wider than the car between the obstacles."
        )
    except UserError as error:
        raise UserError(f"{scenario.name}: {error}") from None


def build_mission(scenario: Scenario, room: Room, start: Pose) -> Mission:
    search, (speed_m_s, towards_rad) = scenario.search, rough_wind(scenario, room)
    return Mission(
        room=room.as_mapped(),
        start=start,
        gas=search.gas,
        car=scenario.car,
        time_limit_s=search.time_limit_s,
        found_radius_m=search.found_radius_m,
        wind_speed_m_s=speed_m_s,
        wind_towards_rad=towards_rad,
        goal=search.goal,
    )


class _Peak:
    """The highest concentration at the sensors' height, which lies straight downwind of the source."""

    def __init__(
        self, scenario: Scenario, room: Room, sources: tuple[Source, ...], rng: np.random.Generator
    ) -> None:
        (source,) = (source for source in sources if source.gas == scenario.search.gas)
        _, self._plume = build_air(scenario, room, [source], rng)
        self._height_m = room.floor_m + scenario.car.sensors.heads[0].height_m
        axis = Pose(*source.position_m[:2], math.radians(scenario.wind.towards_deg))
        near_m, far_m = 0.0, math.dist(room.low_m, room.high_m)
        for _ in range(4):
            reach_m = np.linspace(near_m, far_m, 101)
            best = int(self._levels([axis.to_room(distance, 0) for distance in reach_m]).argmax())
            near_m, far_m = reach_m[max(best - 1, 0)], reach_m[min(best + 1, 100)]
        self.point_m = axis.to_room(float(reach_m[best]), 0)
        if FloorPlan(room).clearance(*self.point_m) <= 0:
            raise UserError(
                "the plume's peak lies outside the free floor. Enlarge room.size_m, or lower the source."
            )

    def fraction_at(self, point_m: Point) -> float:
        here, peak = self._levels([point_m, self.point_m])
        return float(here / peak)

    def _levels(self, points_m: list[Point]) -> Floats:
        return self._plume.concentration(np.array([(*point, self._height_m) for point in points_m]))[:, 0]


def _draw_source(
    scenario: Scenario, number: int, room: Room, rng: np.random.Generator, on_furniture: bool
) -> Source:
    settings = scenario.sources[number]
    xs_m, ys_m = _spans(settings, room)
    for axis, (low, high) in enumerate([xs_m, ys_m, np.add(room.floor_m, ends(settings.z_m))]):
        if low < room.low_m[axis] or high > room.high_m[axis]:
            zero_m = room.floor_m if axis == 2 else 0
            raise UserError(
                f"sources.{number}.{'xyz'[axis]}_m is outside the room. "
                f"Keep it between {room.low_m[axis] - zero_m:g} and {room.high_m[axis] - zero_m:g}."
            )
    plan, base_m, in_the_open = FloorPlan(room), room.floor_m, _is_anywhere(settings) and not on_furniture
    for _ in range(ATTEMPTS):
        if on_furniture:
            xs_m, ys_m, base_m = _draw_furniture(room, settings.radius_m, rng)
        position_m = (rng.uniform(*xs_m), rng.uniform(*ys_m), base_m + draw(settings.z_m, rng))
        if in_the_open and plan.clearance(*position_m[:2]) < scenario.car.radius_m + MARGIN_M:
            continue
        if position_m[2] <= room.high_m[2] and not _is_in_a_box(room, np.array(position_m)):
            return Source(
                settings.gas,
                position_m,
                math.exp(rng.uniform(*np.log(settings.rate_mg_s))),
                -math.inf if settings.start_s is None else settings.start_s,
                math.inf if settings.stop_s is None else settings.stop_s,
                settings.radius_m,
                _draw_pulse(settings, rng),
            )
    raise UserError(f"sources.{number} is inside a box. Move it into the air.")


def _draw_furniture(room: Room, radius_m: float, rng: np.random.Generator) -> tuple[Point, Point, float]:
    """The spans of x and y in which a footprint fits on one of the low boxes, and the level of its top."""
    boxes = room.boxes_m
    heights_m = boxes[:, 5] - room.floor_m
    is_low = (heights_m > FLOOR_TOLERANCE_M) & (heights_m <= HIGHEST_FURNITURE_M)
    boxes = boxes[is_low & (boxes[:, 3:5] - boxes[:, :2] > 2 * radius_m).all(axis=1)]
    if not len(boxes):
        raise UserError(
            f"on_furniture needs a box that is wider than the source and at most {HIGHEST_FURNITURE_M:g} m "
            "high. Add one to room.boxes."
        )
    west, south, _, east, north, top = rng.choice(boxes).tolist()
    return (west + radius_m, east - radius_m), (south + radius_m, north - radius_m), top


def _is_in_a_box(room: Room, points_m: Floats) -> Bools:
    points_m = points_m[..., None, :]
    inside = (room.boxes_m[:, :3] <= points_m) & (points_m < room.boxes_m[:, 3:])
    return np.asarray(inside.all(axis=-1).any(axis=-1))


def _draw_pulse(settings: SourceSettings, rng: np.random.Generator) -> Pulse | None:
    if settings.on_s is None or settings.off_s is None:
        return None
    on_s, off_s = draw(settings.on_s, rng), draw(settings.off_s, rng)
    return Pulse(on_s, off_s, rng.uniform(0, on_s + off_s) if settings.start_s is None else settings.start_s)


def _spans(settings: SourceSettings | StartSettings, room: Room) -> tuple[Point, Point]:
    return settings.x_m or (room.low_m[0], room.high_m[0]), settings.y_m or (room.low_m[1], room.high_m[1])


def _is_anywhere(settings: SourceSettings) -> bool:
    return None in (settings.x_m, settings.y_m)


def draw_start(
    scenario: Scenario,
    room: Room,
    rng: np.random.Generator,
    goals_m: tuple[Point, ...] = (),
    peak: _Peak | None = None,
) -> Pose:
    settings, plan, needed_m = scenario.start, FloorPlan(room), scenario.car.radius_m + MARGIN_M
    nearest_m, furthest_m = settings.goal_distance_m or (0, math.inf)
    (xs_m, ys_m), ever_clear = _spans(settings, room), False
    for _ in range(ATTEMPTS):
        heading_rad = wrap(math.radians(rng.uniform(*settings.heading_deg)))
        start = Pose(rng.uniform(*xs_m), rng.uniform(*ys_m), heading_rad)
        if plan.clearance(start.x_m, start.y_m) < needed_m:
            continue
        ever_clear = True
        if goals_m and not nearest_m <= min(map(start.distance_to, goals_m)) <= furthest_m:
            continue
        if not peak or peak.fraction_at(start[:2]) >= settings.min_peak_fraction:
            return start
    if ever_clear:
        raise UserError("no start meets start.goal_distance_m and start.min_peak_fraction. Loosen them.")
    west, south, east, north = plan.bounds_m
    raise UserError(
        f"the start, at ({start.x_m:.3g}, {start.y_m:.3g}), is inside a wall or a box, or outside the room. "
        f"Move start.x_m and start.y_m at least {needed_m:g} m clear; the floor is x {west:g} to {east:g}, "
        f"y {south:g} to {north:g}."
    )


def _with_crates(scenario: Scenario, layout: Layout, rng: np.random.Generator) -> Room:
    room, size_m = layout.room, scenario.crates.size_m
    if not scenario.crates.count:
        return room
    keep_clear = np.array([layout.start[:2], *(source.position_m[:2] for source in layout.sources)])
    gap_m = scenario.car.radius_m + MARGIN_M
    boxes = room.boxes_m
    for _ in range(ATTEMPTS + scenario.crates.count):
        low = room.low_m[:2] + rng.random(2) * (np.subtract(room.high_m, room.low_m)[:2] - size_m)
        high = low + size_m
        covers = ((low - gap_m < keep_clear) & (keep_clear < high + gap_m)).all(axis=1).any()
        overlaps = ((low < boxes[:, 3:5]) & (boxes[:, :2] < high)).all(axis=1).any()
        if not covers and not overlaps:
            boxes = np.vstack([boxes, [*low, room.floor_m, *high, room.floor_m + size_m]])
        if len(boxes) == len(room.boxes_m) + scenario.crates.count:
            return replace(room, boxes_m=boxes)
    raise UserError("the crates do not fit in the room. Lower crates.count or crates.size_m.")


def _is_solvable(scenario: Scenario, layout: Layout, raised: list[bool]) -> bool:
    plan = FloorPlan(layout.room)
    if not layout.goals_m or not len(plan.obstacles_m):
        return True
    cells = FloorCells(plan)
    i, j = np.nonzero(cells.reachable_from(layout.start, scenario.car.radius_m))

    def gap_m(place_m: tuple[float, ...]) -> float:
        return float(np.hypot(cells.xs_m[i] - place_m[0], cells.ys_m[j] - place_m[1]).min(initial=math.inf))

    def is_in_sight(place_m: tuple[float, ...]) -> bool:
        """Whether the car can come within the found radius, other than behind a wall."""
        ends_m = np.column_stack([cells.xs_m[i], cells.ys_m[j], np.full(len(i), place_m[2])])
        near = np.linalg.norm(ends_m - place_m, axis=1) <= scenario.search.found_radius_m
        return not _is_in_a_box(layout.room, np.linspace(place_m, ends_m[near], 20)).any(axis=0).all()

    for settings, source, on_furniture in zip(scenario.sources, layout.sources, raised, strict=True):
        if on_furniture and not is_in_sight(source.position_m):
            return False
        if not on_furniture and _is_anywhere(settings) and gap_m(source.position_m) > cells.cell_m:
            return False
    return min(map(gap_m, layout.goals_m)) <= max(scenario.search.found_radius_m, cells.cell_m)
