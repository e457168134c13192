"""Requests that are made for a signature, and Serving's files."""

import numpy as np
import pytest
from google.protobuf import text_format

import tfnative as tfn
from support import DATA, SHARED, needs_shared
from support.command import run
from support.oracle import pb2
from tfnative import serving

PUBLIC = SHARED / "public" / "files"
IMAGE = np.zeros((1, 16, 16), np.float32)
CONFIG = {
    "model_config_list": {
        "config": [
            {"name": "a", "base_path": "/models/a", "model_platform": "tensorflow"},
            {
                "name": "b",
                "base_path": "/models/b",
                "model_version_policy": {"specific": {"versions": [3, 4]}},
                "version_labels": {"stable": 3},
            },
        ]
    }
}


def info(dtype, *sizes):
    return {"dtype": dtype, "tensor_shape": {"dim": [{"size": size} for size in sizes]}}


def signature():
    inputs = {"image": info(tfn.DT_FLOAT, -1, 16, 16), "k": info(tfn.DT_INT32)}
    inputs["text"] = {"dtype": tfn.DT_STRING, "tensor_shape": {"unknown_rank": True}}
    return tfn.SignatureDef(inputs=inputs, outputs={"y": {}}, defaults={"k": np.int32(1)})


def arrays_of(request):
    return {name: tfn.as_numpy(tensor) for name, tensor in request.inputs().items()}


@pytest.mark.parametrize("as_java", [False, True])
def test_inputs_get_the_model_s_dtypes(as_java):
    given = tfn.java.builder_of(signature()).build() if as_java else signature()
    inputs = {"image": IMAGE.tolist(), "k": 5, "text": [["a"]]}
    request = serving.predict_request("m", inputs, signature=given, outputs=iter(["y"]))
    dtypes = {name: tensor.dtype() for name, tensor in request.inputs().items()}
    assert dtypes == {"image": tfn.DT_FLOAT, "k": tfn.DT_INT32, "text": tfn.DT_STRING}
    assert arrays_of(request)["k"] == 5 and request.output_filter() == ["y"]


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"text": "a"}, "missing input 'image': the signature takes 'image', 'k', 'text'"),
        ({"text": "a", "imgae": IMAGE}, "missing input 'image'; unknown input 'imgae'"),
        ({"text": "a", "image": IMAGE[0]}, r"'image': its shape is \[16, 16\].*\[\?, 16, 16\]"),
        ({"text": "a", "image": IMAGE[:, 1:]}, r"'image': its shape is \[1, 15, 16\]"),
        ({"text": "a", "image": IMAGE, "k": [1]}, r"'k': its shape is \[1\].*takes \[\]"),
        ({"text": "a", "image": IMAGE, "k": 2**31}, "'k': a cast to int32 would change"),
        ({"text": 1, "image": IMAGE}, "'text': .* is int, not bytes or str"),
        ({"text": "a", "image": [[1], [1, 2]]}, "'image': .*inhomogeneous"),
    ],
)
def test_a_request_that_the_model_would_refuse_names_the_input(inputs, words):
    with pytest.raises(tfn.TensorError, match=words):
        serving.predict_request("m", inputs, signature=signature())


def test_other_mistakes_with_a_signature():
    with pytest.raises(tfn.TensorError, match=r"unknown output 'z'.*gives 'y'"):
        serving.predict_request(
            "m", {"text": "", "image": IMAGE}, signature=signature(), outputs=["z"]
        )
    with pytest.raises(TypeError, match="not a SignatureDefMap"):
        serving.predict_request("m", {}, signature=serving.SignatureDefMap())
    with pytest.raises(TypeError, match="takes a SignatureDef, not str"):
        serving.predict_request("m", {}, signature="serving_default")


def test_each_input_that_can_be_aliased_is():
    inputs = {"plain": IMAGE, "strided": IMAGE.T, "swapped": IMAGE.astype(">f4"), "text": ["a"]}
    arrays = arrays_of(serving.predict_request("m", inputs, alias=True))
    assert [name for name in inputs if np.shares_memory(arrays[name], inputs[name])] == ["plain"]
    for image in IMAGE, IMAGE.astype(np.float64):
        inputs = {"image": image, "text": np.array(["a"])}
        sent = arrays_of(serving.predict_request("m", inputs, alias=True, signature=signature()))
        assert np.shares_memory(sent["image"], image) == (image is IMAGE)


def test_a_real_model_s_signature():
    real = tfn.load(DATA / "saved_model.pb").meta_graphs(0).signature_def()["serving_default"]
    sizes = {n: [abs(d.size()) for d in i.tensor_shape().dim()] for n, i in real.inputs().items()}
    inputs = {name: np.ones(shape).tolist() for name, shape in sizes.items()}
    sent = serving.predict_request("m", inputs, signature=real).inputs()
    assert sent and all(sent[name].dtype() == real.inputs()[name].dtype() for name in sizes)


@pytest.mark.parametrize("name", ["models.config", "models.pbtxt", "models.json"])
def test_a_model_config_loads_saves_and_shows(name, tmp_path):
    config = serving.ModelServerConfig(**CONFIG)
    tfn.save(config, path := tmp_path / name)
    assert tfn.load(path) == config
    theirs, data = pb2("serving.ModelServerConfig")(), path.read_bytes()
    if name == "models.config":  # Serving reads these as text
        assert text_format.Parse(data, theirs) == type(theirs)(**CONFIG)
    assert run("show", path).rows[1:] == [
        "model path platform versions labels",
        "a /models/a tensorflow latest 1",
        "b /models/b 3, 4 stable=3",
    ]


def test_a_binary_model_config_is_recognized(tmp_path):
    for models in CONFIG["model_config_list"]["config"], [{"name": "a", "base_path": "/a"}]:
        config = serving.ModelServerConfig(model_config_list={"config": models})
        tfn.save(config, path := tmp_path / "models.pb")
        assert tfn.load(path) == config


def test_a_slip_in_a_model_config_is_named(tmp_path):
    (path := tmp_path / "models.config").write_text("model_config_list { config {\n nmae: 'a' } }")
    with pytest.raises(tfn.DecodeError, match=r"ModelServerConfig.*line 2.*nmae"):
        tfn.load(path)


def test_warm_up_requests_are_written_read_and_shown(tmp_path):
    request = serving.predict_request("m", {"image": IMAGE}, signature_name="s")
    tasks = {"tasks": [{"model_spec": {"name": "many"}}]}
    logs = [serving.PredictionLog(predict_log={"request": request})] * 2 + [
        serving.PredictionLog(classify_log={"request": {"model_spec": {"name": "c"}}}),
        serving.PredictionLog(multi_inference_log={"request": tasks}),
        serving.PredictionLog(predict_streamed_log={"request": [request]}),
    ]
    with tfn.records.Writer(path := tmp_path / "tf_serving_warmup_requests") as writer:
        for log in logs:
            writer.write(log)
    assert list(tfn.records.read(path, serving.PredictionLog)) == logs
    assert run("show", path).rows[2:] == [
        "predict m s 2 image: float32 [1, 16, 16]",
        "classify c 1",
        "multi_inference many 1",
        "predict_streamed m s 1 image: float32 [1, 16, 16]",
    ]


@needs_shared
@pytest.mark.parametrize(
    ("name", "holds"),
    [("good_model_config.txt", "serving.ModelServerConfig"), ("checkpoint", "CheckpointState")],
)
def test_public_configs(name, holds, tmp_path):
    theirs = text_format.Parse((PUBLIC / name).read_text(), pb2(holds)())
    tfn.save(ours := tfn.load(PUBLIC / name), tmp_path / name)
    assert tfn.serialize(ours) == theirs.SerializeToString()
    assert text_format.Parse((tmp_path / name).read_text(), pb2(holds)()) == theirs
    assert run("show", PUBLIC / name, "--json").json["type"] == holds


@needs_shared
@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("tf_serving_warmup_requests", "PredictionLog"),
        ("ranking.tfrecord", "ExampleListWithContext"),
    ],
)
def test_public_records(name, holds):
    theirs = pb2(f"serving.{holds}")
    ours = tfn.records.read(PUBLIC / name, getattr(serving, holds))
    expected = list(map(theirs.FromString, tfn.records.read(PUBLIC / name)))
    assert expected and [tfn.interop.to_pb2(message, theirs) for message in ours] == expected
    assert run("show", PUBLIC / name, "--json").json["type"] == f"serving.{holds}"
