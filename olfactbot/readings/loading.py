"""Tables of readings, with the sensors' positions and the wind joined to them, as one Survey."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.readings import placing, weather
from olfactbot.readings.calibrated import gains_and_zeros
from olfactbot.readings.clocks import Timetable, timetable
from olfactbot.readings.columns import HIGHEST_VALUE, Given, gas_in, unit_of
from olfactbot.readings.inputs import Inputs
from olfactbot.readings.joining import winds_at
from olfactbot.readings.logs import Log, check_size, read_log
from olfactbot.readings.markers import LEAST_MARKER, find_marker, refusal
from olfactbot.readings.places import frame_of
from olfactbot.readings.positions import Positions, require_metres
from olfactbot.readings.survey import Survey
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say, say_left_out


def read_survey(
    table: Table, given: Given, needs_wind: bool, raw: bool = False, convert: bool = True
) -> Survey:
    """Read one table whose positions are in metres. The parameters are those of `join_survey`."""
    inputs = Inputs.beside([table], given)
    survey = join_survey(inputs, given, needs_wind, raw, convert)
    require_metres(inputs.sensors or table, survey.frame)
    return survey


def join_survey(
    inputs: Inputs, given: Given, needs_wind: bool, raw: bool = False, convert: bool = True
) -> Survey:
    """Make one survey of all the tables. Readings that lack something are left out and counted aloud.

    Args:
        inputs: The tables.
        given: What the user says about them.
        needs_wind: Whether to refuse readings that come with no wind.
        raw: Whether readings may have no unit, and sensors no height. The wind is then not read.
        convert: Whether to find what each unit is in mg/m³, which needs the gas and the air.
    """
    no_height_m = 0.0 if raw else None
    placer = inputs.sensors or (inputs.tracks or inputs.readings)[0]
    frame = frame_of(placer, given) if inputs.sensors else None
    positions = Positions.of(inputs.sensors, given, frame, no_height_m) if inputs.sensors else None
    logs = [read_log(table, given, positions) for table in inputs.readings]
    check_size(logs[-1].table, sum(len(log.values) for log in logs))
    frame = frame or frame_of(placer, given)
    clock = timetable(inputs.readings, [*inputs.winds, *inputs.tracks], given)
    times_s = _by_reading(logs, [clock.seconds[log.table] for log in logs]) if clock.seconds else None
    if positions or inputs.tracks:
        placed = placing.by_list(logs, positions, bool(inputs.tracks))
    else:
        placed = placing.by_own_rows(logs, given, frame, no_height_m)
    if inputs.tracks and times_s is not None:
        placed = placing.along_tracks(placed, times_s, inputs.tracks, clock, given, frame, no_height_m)
        _check_overlap(logs, ~np.isnan(placed.points_m[:, 0]), inputs.tracks, clock, "position")

    unit, values = _unit(logs, given, raw), np.concatenate([log.values for log in logs])
    _refuse_markers(logs, values, unit, convert)
    per_unit = [
        weather.mg_m3_per_unit(log.table, log.columns[0], unit, given)
        if unit and convert
        else np.full(len(log.table), np.nan)
        for log in logs
    ]
    gains, zeros = gains_and_zeros(placed.names, given)
    survey = Survey(
        values=gains[placed.sensors] * (values - zeros[placed.sensors]),
        unit=unit,
        mg_m3_per_unit=_by_reading(logs, per_unit),
        **placed._asdict(),
        times_s=times_s,
        stability=_filled(logs, [weather.stability(log.table, given) for log in logs], weather.CLASSES[""]),
        background=given.background,
        noise=given.noise,
        frame=frame,
        epoch=clock.epoch,
        lag_s=given.lag_s,
    )
    if not raw:
        survey = replace(survey, winds_m_s=_winds(survey, logs, inputs.winds, clock, given, needs_wind))
    clean = np.concatenate([_in_clean_air(log, given) for log in logs])
    if given.background is None and np.isfinite(survey.values[clean]).any():
        survey = replace(survey, background=float(np.nanmedian(survey.values[clean])))
    return _complete(survey, logs, ~clean)


def _by_reading(logs: Sequence[Log], by_row: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([values[log.rows] for log, values in zip(logs, by_row, strict=True)])


def _by_log(logs: Sequence[Log], by_reading: np.ndarray) -> list[tuple[Log, np.ndarray]]:
    ends = np.cumsum([len(log.rows) for log in logs])
    return list(zip(logs, np.split(by_reading, ends[:-1]), strict=True))


def _filled(logs: Sequence[Log], by_row: Sequence[np.ndarray | None], blank: complex) -> np.ndarray | None:
    """`_by_reading`, for what some tables may lack. None if all do."""
    if all(values is None for values in by_row):
        return None
    pairs = zip(logs, by_row, strict=True)
    return _by_reading(logs, [np.full(len(log.table), blank) if own is None else own for log, own in pairs])


def _unit(logs: Sequence[Log], given: Given, raw: bool) -> str:
    kinds = []
    for log in logs:
        table, column = log.table, log.columns[0]
        unit = unit_of(table, column, given)
        if unit is None and not raw:
            raise UserError(
                f"{table.path}: what unit is column '{column}' in? Give `unit` as ppm, ppb or mg/m3."
            )
        kinds.append((unit, gas_in(column)))
        if unit != kinds[0][0] or len({gas for _, gas in kinds if gas}) > 1:
            raise UserError(
                f"'{logs[0].columns[0]}' in {logs[0].table.path} and '{column}' in {table.path} differ in "
                "gas or unit. Convert one."
            )
    return kinds[0][0] or ""


def _refuse_markers(logs: Sequence[Log], values: Floats, unit: str, convert: bool) -> None:
    wrong = np.abs(values) > HIGHEST_VALUE
    if unit:
        # Noise can dip below zero, but a whole number far below it stands for a gap.
        far_below = (values <= -LEAST_MARKER) & (-values > np.nanmax(values, initial=0) / 2)
        wrong |= far_below & (values == values.round())
    # What a network predicts is in no cell, and it may well repeat.
    written = convert and all(log.columns[0] in log.table for log in logs)
    if written and not wrong.any() and (at := find_marker(values, repeats=bool(unit))) is not None:
        wrong[at] = True
    for log, marks in _by_log(logs, wrong):
        for at in np.flatnonzero(marks)[:1]:
            raise UserError(refusal(log.table, log.rows[at], log.column(at), log.values[at], "reading"))


def _winds(
    survey: Survey,
    logs: Sequence[Log],
    wind_logs: Sequence[Table],
    clock: Timetable,
    given: Given,
    needed: bool,
) -> np.ndarray | None:
    """From the wind's own logs if there are any; else each row's own, or that of the rows that have one."""
    if wind_logs:
        assert survey.times_s is not None
        logged = [weather.winds_m_s(table, given, needed=True, only_wind=True) for table in wind_logs]
        log_s = np.concatenate([clock.seconds[table] for table in wind_logs])
        joined = winds_at(survey.times_s, survey.sensors, log_s, np.hstack(logged), given.max_gap_s)  # type: ignore[arg-type]
        _check_overlap(logs, ~np.isnan(joined), wind_logs, clock, "wind")
        return joined
    own = [weather.winds_m_s(log.table, given, needed and len(logs) == 1) for log in logs]
    if (winds := _filled(logs, own, complex(np.nan))) is None:
        return weather.winds_m_s(logs[0].table, given, needed) if needed else None
    if survey.times_s is None or not (lacking := np.isnan(winds)).any():
        return winds
    # A row with no reading still tells the wind.
    masts = {log.table: each for log, each in zip(logs, own, strict=True) if each is not None}
    log_s = np.concatenate([clock.seconds[table] for table in masts])
    shared = winds_at(survey.times_s, survey.sensors, log_s, np.hstack([*masts.values()]), given.max_gap_s)
    winds = np.where(lacking, shared, winds)
    if len(logs) > 1:
        _check_overlap(logs, ~np.isnan(winds), list(masts), clock, "wind")
    if count := np.count_nonzero(lacking & ~np.isnan(winds) & ~np.isnan(survey.values)):
        say(f"{count:,} of the readings have no wind of their own, and took the others' at about that time.")
    return winds


def _check_overlap(
    logs: Sequence[Log], joined: Bools, others: Sequence[Table], clock: Timetable, what: str
) -> None:
    for log, marks in _by_log(logs, joined):
        if len(marks) and not marks.any():
            raise UserError(
                f"{log.table.path} runs {clock.span([log.table])}, and {others[0].path}"
                f"{' with the others' * (len(others) > 1)} {clock.span(others)}, so no reading has a {what} "
                "near it in time. Check the clocks, `timezone` and `date_order`; for a sparse log, raise "
                "`max_gap_s`."
            )


def _in_clean_air(log: Log, given: Given) -> Bools:
    """Which readings of a car's recording were made before the first exposure."""
    if name_key(log.label or "") != "exposure" or not log.names:
        return np.zeros(len(log.rows), bool)
    if not given.calibration:
        say(f"{log.table.path}: took the ppm typed while recording. To read the sensors, give `calibration`.")
    return (np.array(log.names) == placing.CLEAN_AIR)[log.sensors]


def _complete(survey: Survey, logs: Sequence[Log], keep: Bools) -> Survey:
    for what, values in (
        ("a reading", survey.values),
        ("a time", survey.times_s),
        ("a position", survey.points_m.sum(axis=1)),
        ("the wind", survey.winds_m_s),
    ):
        if values is not None:
            lacking = keep & np.isnan(values)
            keep = keep & ~lacking
            if not keep.any():
                raise UserError(f"{', '.join(str(log.table.path) for log in logs)}: every row lacks {what}.")
            for log, marks in _by_log(logs, lacking):
                rows: Ints = np.unique(log.table.rows[log.rows[marks]])
                say_left_out(log.table.path, rows.tolist(), f"lacking {what}")
    return survey if keep.all() else survey.select(keep)
