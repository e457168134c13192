# The cp314t wheel, and the tests on it with the GIL off.
make_sdist
# grpcio-tools has no free-threaded wheel, so the ordinary Python runs its protoc.
pip_install grpcio-tools
TFNATIVE_PROTOC_PYTHON=$(command -v python)
export TFNATIVE_PROTOC_PYTHON

prefix=$(conda_prefix python-freethreading=3.14)
use_environment 3.14t "$prefix/bin/python"
make_wheel
[[ $WHEEL == *-cp314-cp314t-* ]]
install_wheel testing,ml-dtypes protobuf mypy pytest-xdist
python -c 'import sys, tfnative; assert not sys._is_gil_enabled()'

# An import that turns the GIL on again warns.
warning='error:The global interpreter lock'
PYTHONWARNINGS=$warning scripts/test -q -rfE -W "$warning" -m "not upb and not compiler"
