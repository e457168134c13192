"""Whatever is written into a SavedModel, TensorFlow still loads it."""

import os
import shutil

import numpy as np
import pytest

import tfnative as tfn
from support import SHARED, in_a_fork, needs_module, needs_shared, needs_tensorflow
from support.bundles import holds
from support.command import run
from support.models import GRAPH, key_of, real, snapshot
from tfnative import checkpoints

pytestmark = needs_tensorflow


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="module")
def original(tf, tmp_path_factory):
    return real(tf, tmp_path_factory.mktemp("models") / "original")


@pytest.fixture
def model(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path / "model")


def answers(tf, folder):
    loaded = tf.saved_model.load(str(folder))
    return loaded.run("").numpy().tolist(), int(loaded.find("dog")), float(loaded.half[0])


def through_numpy(**edits):
    assert run("extract", "model", "w.npz").status == 0
    with np.load("w.npz") as arrays:
        np.savez("edited.npz", **{**arrays, **edits})
    return "edited.npz"


def test_a_round_trip_through_numpy(tf, model):
    edited = through_numpy(dense_kernel_2=np.float32([20, 30]), half=np.float32([4]))
    assert run("convert", edited, "model/") == (0, b"", "")
    assert answers(tf, model) == ([46, 68], 1, 4)
    assert not (model / "fingerprint.pb").exists()


@needs_module("safetensors")
def test_a_round_trip_through_safetensors(tf, model):
    import safetensors.numpy

    assert run("extract", "model", "w.safetensors").status == 0
    arrays = safetensors.numpy.load_file("w.safetensors") | {key_of("bias"): np.float32([0])}
    safetensors.numpy.save_file(arrays, "edited.safetensors")
    assert run("convert", "edited.safetensors", "model").status == 0
    assert answers(tf, model) == ([20, 22], 1, 1.5)


@needs_module("safetensors")
@pytest.mark.parametrize("route", ["numpy, to a new prefix", "numpy", "safetensors"])
def test_a_checkpoint_s_round_trip_is_restored_by_tensorflow(tf, tmp_path, monkeypatch, route):
    import safetensors.numpy

    monkeypatch.chdir(tmp_path)
    root = tf.train.Checkpoint(w=tf.Variable([1.0], name="dense/w"), b=tf.Variable(2, name="b"))
    root.write("./m")
    assert run("extract", "m", "w.npz").status == run("extract", "m", "w.safetensors").status == 0
    with np.load("w.npz") as arrays:
        np.savez("numpy.npz", **{**arrays, "dense_w": np.float32([9])})
    edited = safetensors.numpy.load_file("w.safetensors") | {key_of("w"): np.float32([9])}
    safetensors.numpy.save_file(edited, "safetensors")
    output = "new" if "new" in route else "m"
    assert run("convert", "numpy.npz" if "numpy" in route else route, output).status == 0
    root.b.assign(0)
    root.read(f"./{output}").assert_consumed()
    assert (root.w.numpy().tolist(), int(root.b)) == ([9], 2)


def test_one_variable_leaves_the_others(tf, model):
    np.savez("one.npz", bias=np.float32([5]))
    assert run("convert", "one.npz", "model/saved_model.pb", "--to", "checkpoint").status == 0
    assert answers(tf, model) == ([30, 32], 1, 1.5)


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"bias": np.float64([1])}, "float32 [1]"),
        ({"bias": np.float32([1, 2])}, "float32 [2]"),
        ({"bais": np.float32([1])}, "no variable named 'bais'"),
        ({"half": np.float32([0.1])}, "bfloat16"),
        ({"Const": np.int64(7)}, "is a constant in the graph"),
    ],
)
def test_what_does_not_fit_is_refused_first(model, edits, words):
    edited, before = through_numpy(**edits), snapshot(model)
    for options in [], ["--force"]:
        done = run("convert", edited, "model/", *options)
        assert done.status == 1 and words in done.err and snapshot(model) == before


def test_a_shared_name_alone_is_not_guessed(model):
    run("extract", "model", "one.npz", "--name", key_of("second"))
    with np.load("one.npz") as arrays:
        np.savez("edited.npz", **arrays)
    assert "stands for 2 variables" in run("convert", "edited.npz", "model/").err
    assert run("convert", "one.npz", "model/").status == 0


@pytest.mark.parametrize("name", ["model", "model/variables/variables", "model/saved_model.pb"])
def test_save_needs_every_variable_as_it_is(tf, model, name):
    weights, before = dict(checkpoints.load(model)), snapshot(model)
    for arrays in (
        {key_of("bias"): np.float32([1])},
        weights | {"extra": 1},
        weights | {"bias": np.float32([1])},
        weights | {key_of("bias"): np.float64([1])},
    ):
        with pytest.raises(ValueError, match=r"bias|extra|has no value"):
            checkpoints.save(name, arrays)
    assert snapshot(model) == before
    del weights[GRAPH], weights[key_of("bias")]
    checkpoints.save(name, weights | {"bias": np.float32([0])})
    assert answers(tf, model) == ([20, 22], 1, 1.5) and not (model / "fingerprint.pb").exists()


def test_a_model_with_no_weights_takes_only_what_its_graph_restores(tf, model, original):
    shutil.rmtree(model / "variables")
    weights = dict(checkpoints.load(original))
    for arrays, words in [
        ({key: weights[key] for key in weights if key != GRAPH}, f"{GRAPH}.*lack it"),
        (weights | {GRAPH: np.array(b"", object)}, "another model's"),
        (weights | {key_of("first"): np.float32([1])}, r"float32 \[2\], but .* float32 \[1\]"),
    ]:
        with pytest.raises(tfn.TensorError, match=words):
            checkpoints.save(model, arrays)
    assert run("convert", original / "variables", model).status == 0
    assert answers(tf, model) == ([26, 28], 1, 1.5)


def test_a_graph_must_fit_the_variables_beside_it(tf, model, tmp_path):
    wider, before = tfn.load(real(tf, tmp_path / "wider", width=3)), snapshot(model)
    with pytest.raises(tfn.TensorError, match=r"float32 \[3\], but its variables"):
        tfn.save(wider, model)
    with pytest.raises(ValueError, match="only as a binary SavedModel"):
        tfn.save(tfn.GraphDef(), model / "saved_model.pb")
    tfn.save(wider, "wider.pbtxt")
    assert run("convert", "wider.pbtxt", "model/", "--force").status == 1
    assert run("convert", "model", "model/saved_model.pb", "--json", "--force").status == 1
    assert snapshot(model) == before
    assert run("convert", "model", "own.pbtxt").status == 0
    assert run("convert", "own.pbtxt", "model/").status == 0
    assert answers(tf, model) == ([26, 28], 1, 1.5) and not (model / "fingerprint.pb").exists()


@pytest.mark.parametrize(
    "words",
    [
        ["model/", "copy/", "--align", "64"],
        ["model", "copy"],
        ["model/saved_model.pb", "copy/saved_model.pb"],
        ["model", "copy/", "--to", "text"],
    ],
)
def test_a_copy_has_the_variables_and_assets(tf, model, words):
    assert run("convert", *words) == (0, b"", "")
    assert run("diff", "model", "copy") == (0, b"", "")
    shutil.rmtree(model)
    assert answers(tf, "copy") == ([26, 28], 1, 1.5)


def test_a_copy_replaces_another_model_whole_or_not_at_all(tf, model, tmp_path):
    other = real(tf, tmp_path / "other", width=3)
    (other / "notes.txt").write_text("mine")
    before = snapshot(other)

    def failing_at(point):
        calls, replace = iter(range(99)), os.replace
        os.replace = lambda *paths: os.rmdir("/") if next(calls) == point else replace(*paths)
        return run("convert", "model", "other").status

    point = 0
    while in_a_fork(lambda: failing_at(point)) == "1":  # noqa: B023
        assert snapshot(other) == before
        point += 1
    assert point > 5 and run("diff", "model", "other").status == 0
    assert sorted(os.listdir(other)) == ["assets", "notes.txt", "saved_model.pb", "variables"]


def test_a_folder_that_is_no_model_keeps_its_assets(model, tmp_path):
    (logo := tmp_path / "site" / "assets" / "logo").parent.mkdir(parents=True)
    logo.write_text("mine")
    assert "no part of a SavedModel" in run("convert", "model", "site").err and logo.exists()


def test_variants_and_tensorflow_s_state_file(tf, tmp_path):
    root = tf.train.Checkpoint(rows=iter(tf.data.Dataset.range(5)), w=tf.Variable(1, name="w"))
    next(root.rows)
    first = tf.train.CheckpointManager(root, str(tmp_path), max_to_keep=1).save()
    checkpoints.update(tmp_path, {"w": np.int32(2)})
    checkpoints.save(tmp_path / "mine", checkpoints.load(first))
    assert tf.train.latest_checkpoint(str(tmp_path)) == str(tmp_path / "mine")
    next(root.rows)
    root.restore(str(tmp_path / "mine")).assert_consumed()
    assert (int(root.w), int(next(root.rows))) == (2, 1)
    tf.train.CheckpointManager(root, str(tmp_path), max_to_keep=1).save()
    assert (tmp_path / "mine.index").exists()


def test_a_model_of_tensorflow_1_with_a_warm_start(tf, tmp_path):
    v1 = tf.compat.v1
    checkpoints.save(tmp_path / "pretrained", {"other/name": np.float32([1, 2])})
    with tf.Graph().as_default(), v1.Session() as session:
        v1.get_variable("a/w", [2])
        v1.get_variable("table", [4], partitioner=v1.fixed_size_partitioner(2))
        v1.train.init_from_checkpoint(str(tmp_path / "pretrained"), {"other/name": "a/w"})
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(folder := tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["serve"])
        builder.save()
    shutil.rmtree(folder / "variables")
    with pytest.raises(tfn.TensorError, match=r"'a/w' as float32 \[2\]"):
        checkpoints.save(folder, {"a/w": np.float32([1]), "table": np.zeros(4, np.float32)})
    with pytest.raises(tfn.TensorError, match=r"'table' as float32 \[4\]"):
        checkpoints.save(folder, {"a/w": np.float32([1, 2]), "table": np.zeros(7, np.float32)})
    checkpoints.save(folder, {"a/w": np.float32([3, 4]), "table": np.zeros(4, np.float32)})
    np.savez(tmp_path / "w.npz", a_w=np.float32([5, 6]))
    assert run("convert", tmp_path / "w.npz", folder).status == 0
    with tf.Graph().as_default(), v1.Session() as session:
        v1.saved_model.load(session, ["serve"], str(folder))
        assert session.run(v1.global_variables()[0]).tolist() == [5, 6]


@needs_shared
@pytest.mark.parametrize(
    "name", sorted(p.parent.name for p in SHARED.glob("public/checkpoints/*/saved_model.pb"))
)
def test_public_models_take_their_own_graph_and_weights_back(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = SHARED / "public" / "checkpoints" / name
    assert run("convert", source, "model").status == 0
    tfn.save(tfn.load("model"), "model")
    assert run("convert", through_numpy(), "model") == (0, b"", "")
    assert holds(checkpoints.load("model"), dict(checkpoints.load(source)))
    shutil.rmtree("model/variables")
    checkpoints.save("model", checkpoints.load(source))
    assert run("diff", source, "model").status == 0


def test_nothing_else_takes_the_place_of_a_part(model, original):
    before = snapshot(model)
    for part in (
        "saved_model.pb",
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
    ):
        for words in ["extract", original], ["convert", original, "--to", "json"]:
            assert run(*words[:2], model / part, *words[2:], "--force").status == 1
        with pytest.raises(ValueError, match="a part of a SavedModel"):
            tfn.records.Writer(model / part)
    graph = tfn.load(model)
    graph.mutable_meta_graphs(0).mutable_asset_file_def(0).set_filename("gone.txt")
    for message, words in (graph, "gone.txt"), (tfn.SavedModel(), "no graph"):
        with pytest.raises(ValueError, match=words):
            tfn.save(message, model)
    shutil.copytree(original, "bad")
    os.truncate("bad/variables/variables.data-00000-of-00001", 9)
    assert "cut off" in run("convert", "bad", "model").err
    assert "--force" in run("convert", original / "saved_model.pb", model / "saved_model.pb").err
    assert snapshot(model) == before


def test_a_round_trip_into_another_export_of_the_model(tf, model, tmp_path):
    second = real(tf, tmp_path / "second")
    run("extract", "model", "w.npz")
    with np.load("w.npz") as arrays:
        kept = {k: v for k, v in arrays.items() if "traced" in k or "dense" in k}
    assert any("traced" in key for key in kept)
    np.savez("edited.npz", **kept | {"bias": np.float32([0])})
    assert run("convert", "edited.npz", second) == (0, b"", "")
    assert answers(tf, second) == ([20, 22], 1, 1.5)
