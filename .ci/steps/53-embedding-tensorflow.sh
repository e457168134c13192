# tfnative on the libprotobuf and the classes inside the tensorflow-cpu wheel.
build=$SCRATCH/tensorflow-host
cmake -S examples/tensorflow_host -B "$build" -G Ninja -DPython_EXECUTABLE="$(command -v python)"
cmake --build "$build"
export PYTHONPATH=$build/tfnative/site:$PWD
python examples/tensorflow_host/run.py "$build/libfill.so"
python -m pytest -q tests/embedding/test_loans.py tests/embedding/test_handles.py
