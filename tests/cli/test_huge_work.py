"""A small file never causes huge work. No machine could expand these shapes, or pair by search."""

import pytest

import tfnative as tfn
from support.command import run

HUGE = 2**40


def response(path, size, count, dtype=tfn.DT_FLOAT, **values):
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": size}]}, **values}
    tfn.save(tfn.RunCallableResponse(fetch=[tensor] * count), path)
    return path


@pytest.mark.parametrize(
    ("dtype", "values", "shown"),
    [
        (tfn.DT_FLOAT, {"float_val": [1, 2]}, "1 2 2 2 ..."),
        (tfn.DT_STRING, {"string_val": [b"a"]}, "b'a' b'a' b'a' b'a' ..."),
    ],
)
def test_show_does_not_expand_a_splat(dtype, values, shown, tmp_path):
    done = run("show", response(tmp_path / "a.pb", HUGE, 50, dtype, **values))
    assert done.status == 0 and shown in done.out


def test_diff_does_not_expand_a_splat(tmp_path):
    left = response(tmp_path / "a.pb", HUGE, 2, float_val=[1])
    assert run("diff", left, response(tmp_path / "b.pb", HUGE, 2, float_val=[1, 1])).status == 0
    done = run("diff", left, response(tmp_path / "c.pb", HUGE, 2, float_val=[1, 3]))
    assert done.status == 1 and f"{HUGE - 1:,} of {HUGE:,} elements differ, by up to 2" in done.out


def test_one_budget_covers_all_that_extract_expands(tmp_path):
    done = run("extract", response(tmp_path / "a.pb", 2**28, 9, float_val=[1]), tmp_path / "a.npz")
    assert done.status == 1 and "in all, past the limit of 2 GiB" in done.err
    assert not (tmp_path / "a.npz").exists()


def test_moved_nodes_pair_by_name(tmp_path):
    nodes = [{"name": f"n{n}", "op": f"Op{n}"} for n in range(5000)]
    tfn.save(tfn.GraphDef(node=nodes), tmp_path / "a.pb")
    nodes[7] = {"name": "n7", "op": "Changed"}
    tfn.save(tfn.GraphDef(node=nodes[1::2] + nodes[::2]), tmp_path / "b.pb")
    done = run("diff", tmp_path / "a.pb", tmp_path / "b.pb")
    assert done.status == 1 and "the order differs" in done.out
    assert done.out.count(".op") == 1 and "Changed" in done.out and "absent" not in done.out
