import arviz
import numpy as np
import pandas as pd
import pytest

from priorline.store.draws import Draws, Variable, read_blocks, read_draws, write_draws
from priorline.store.files import write_csv

VALUES = np.arange(24.0).reshape(2, 3, 2, 2)
NAMES = ["r_g[a/b,x]", "r_g[a/b,y]", "r_g[é,x]", "r_g[é,y]"]
DRAWS = Draws(
    {
        "r_g": Variable(VALUES, {"level": ["a/b", "é"], "term": ["x", "y"]}, NAMES),
        "nu": Variable(VALUES[..., 0, 0], {}, ["nu"]),
    },
    {"diverging": VALUES[..., 0, 0] > 10},
    {"adaptation": "short", "thin": 2},
)


def test_draws_come_back_whole_and_in_the_same_bytes(tmp_path):
    write_draws(tmp_path / "a.nc", DRAWS)
    write_draws(tmp_path / "b.nc", read := read_draws(tmp_path / "a.nc"))
    assert list(read.named) == [*NAMES, "nu"]
    assert (read.named["r_g[é,x]"] == VALUES[..., 1, 0]).all()
    assert (read.attributes, read.statistics["diverging"].dtype) == (DRAWS.attributes, bool)
    assert (tmp_path / "a.nc").read_bytes() == (tmp_path / "b.nc").read_bytes()


def test_arviz_opens_them_with_named_coordinates(tmp_path):
    write_draws(tmp_path / "a.nc", DRAWS)
    data = arviz.from_netcdf(tmp_path / "a.nc")
    assert (data.posterior["r_g"].sel(level="é", term="x") == VALUES[..., 1, 0]).all()
    assert data.sample_stats["diverging"].sum() == 3


def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path):
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=a": ["=SUM(A1)", "@x", "-1", "-x", "b"], "n": [-1.5] * 5}))
    assert (tmp_path / "t.csv").read_text().split() == [
        "'=a,n", "'=SUM(A1),-1.5", "'@x,-1.5", "-1,-1.5", "'-x,-1.5", "b,-1.5"
    ]  # fmt: skip


@pytest.mark.parametrize("shape", [(), (7,), (2, 9), (5, 2), (2, 3, 4)])
@pytest.mark.parametrize("elements", [1, 4, 100])
def test_blocks_hold_every_element_in_order_and_keep_to_their_size(tmp_path, shape, elements):
    values = np.random.default_rng(1).normal(size=(2, 3, *shape))
    axes = {f"axis_{i}": list(range(size)) for i, size in enumerate(shape)}
    write_draws(tmp_path / "a.nc", Draws({"v": Variable(values, axes, [])}))
    blocks = list(read_blocks(tmp_path / "a.nc", "v", 6 * elements))
    assert (np.hstack(blocks) == values.reshape(6, -1)).all()
    assert max(block.shape[1] for block in blocks) <= elements


def test_single_precision_is_used_only_where_it_loses_nothing(tmp_path):
    exact, sizes = np.random.default_rng(0).normal(size=(1, 50, 2000)), []
    for values in (exact, exact.astype(np.float32).astype(float)):
        write_draws(tmp_path / "draws.nc", Draws({"r": Variable(values, {"level": list(range(2000))}, ["r"] * 2000)}))
        read = read_draws(tmp_path / "draws.nc").variables["r"].values
        assert read.dtype == float and np.array_equal(read, values)
        sizes.append((tmp_path / "draws.nc").stat().st_size)
    assert sizes[0] - sizes[1] == 4 * exact.size
