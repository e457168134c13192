# The cp314t wheel, and the tests on it with the GIL off.
cache=${TFNATIVE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tfnative}
conda=$cache/conda-python-3.14t
[ -x "$conda/bin/python" ] || micromamba create -qy -p "$conda" -c conda-forge python-freethreading=3.14
work=$SCRATCH/free-threaded
"$conda/bin/python" -m venv "$work"
"$work/bin/pip" wheel -q --no-deps --wheel-dir "$work/dist" .
"$work/bin/pip" install -q "$(echo "$work"/dist/*-cp314-cp314t-*.whl)[testing,ml-dtypes]" protobuf mypy pytest-xdist

TFNATIVE_PROTOC_PYTHON=$(command -v python)
export TFNATIVE_PROTOC_PYTHON
unset TFNATIVE_TEST_ALL
"$work/bin/python" -c 'import sys, tfnative; assert not sys._is_gil_enabled()'
# These need upb's own answers, and Google's protobuf has only its Python parser here.
upb='upb or test_every_type.py or test_fuzz.py or no_example or not_utf8_comes_back or a_changed_byte'
# These spend their time in the C++ compiler, whatever the Python; the main run has them.
ignored=(--ignore=tests/{embedding/test_typed,project/test_build}.py)
# An import that turns the GIL on again warns.
PYTHONWARNINGS='error:The global interpreter lock' "$work/bin/pytest" -q -rf -p no:cacheprovider -n "$(nproc)" --dist loadfile \
  -W 'error:The global interpreter lock' -k "not ($upb)" "${ignored[@]}"
