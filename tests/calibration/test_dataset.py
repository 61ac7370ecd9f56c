import numpy as np
import pytest

from olfactbot.calibration.dataset import check_trainable, dataset_of
from olfactbot.errors import UserError
from olfactbot.tables import read_table, write_table

RAMP = np.arange(1.0, 21)


@pytest.fixture
def dataset(tmp_path):
    def make(columns, missing=(), **options):
        write_table(tmp_path / "t.csv", {"volts": RAMP / 5, "ethanol_ppm": RAMP * 10} | columns)
        return dataset_of(read_table(tmp_path / "t.csv", missing), ["Ethanol (ppm)"], **options)

    return make


@pytest.mark.parametrize("column", ["volts", "ethanol_ppm"])
@pytest.mark.parametrize("code", [-200, -1, -999.9, -9999, 999, 9999, 65535])
def test_a_placeholder_stops_training_until_it_is_named(dataset, column, code):
    columns = {column: np.where(np.isin(RAMP, [4, 9]), code, RAMP)}
    with pytest.raises(UserError, match=f"row 5, column '{column}': {code} looks .*`missing`"):
        dataset(columns)
    assert len(dataset(columns, missing=[code]).readings) == 18


def test_honest_extremes_are_not_placeholders(dataset):
    columns = {
        "frost": np.resize([-10, 20, 40], 20),
        "ethanol_ppm": np.r_[-0.2, -0.1, np.linspace(0, 999, 18)],
    }
    assert dataset(columns).concentrations[:, 0].tolist() == np.maximum(columns["ethanol_ppm"], 0).tolist()


def test_a_column_that_is_well_below_zero_is_no_concentration(dataset):
    with pytest.raises(UserError, match="cannot be -9"):
        dataset({"ethanol_ppm": RAMP - 10})


def test_clocks_counters_labels_and_other_gases_are_not_inputs_unless_named(dataset, caplog):
    columns = {"time_s": RAMP, "Sample": RAMP, "ch4_ppm": RAMP, "site": ["a"] * 20, "humidity": RAMP}
    assert dataset(columns).inputs == ["volts", "humidity"]
    assert "time_s, Sample, ch4_ppm" in caplog.text
    assert dataset(columns, inputs=["TIME_S"]).inputs == ["time_s"]


def test_earlier_predictions_are_not_inputs(dataset):
    columns = {f"ethanol_ppm_{ending}": RAMP * 10 for ending in ("predicted", "low", "high")}
    assert dataset(columns | {"heater_low": RAMP}).inputs == ["volts", "heater_low"]


def test_an_exposure_column_groups_the_rows(dataset):
    data = dataset({"exposure": np.repeat([7, 8, 9, 10], 5)})
    assert data.inputs == ["volts"]
    assert (data.exposures.reshape(4, 5).std(axis=1) == 0).all() and len(set(data.exposures)) == 4


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"ethanol_ppm": RAMP * 0 + 5}, "is 5 in every row"),
        ({"volts": RAMP * 0}, "no input ever changes"),
        ({"volts": np.where(RAMP < 4, RAMP, np.nan)}, "3 complete rows"),
    ],
)
def test_a_table_that_can_teach_nothing_is_refused(dataset, columns, message):
    with pytest.raises(UserError, match=message):
        check_trainable(dataset(columns))


@pytest.mark.parametrize(("row", "column"), [("1e300,3", "v"), ("3,-1e60", "ppm")])
def test_a_number_that_would_overflow_is_refused_with_its_place(row, column):
    with pytest.raises(UserError, match=f"row 3, column '{column}'.*no measurement"):
        dataset_of(read_table("t.csv", text=f"v,ppm\n1,1\n{row}\n2,2\n"), ["ppm"])
