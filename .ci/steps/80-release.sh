# Each way to install must run the main job from outside the checkout, in a new environment.
root=$PWD
work=$SCRATCH/release
mkdir "$work"
cd "$work"

install_and_run() { # environment's name, interpreter, pip's arguments...
  "$2" -m venv "$1"
  "$1/bin/pip" install -q "${@:3}"
  "$1/bin/tfnative" show "$root/tests/data/run_callable_response.pb" >"$1/shown.txt"
  grep -q "Slowest 5 of 23" "$1/shown.txt"
  "$1/bin/python" "$root/examples/edit_response.py" "$root/tests/data/run_callable_response.pb" >"$1/ran.txt"
  grep -q "file's bytes: True" "$1/ran.txt"
  "$1/bin/python" -c "import numpy, sys; print('$1:', sys.version.split()[0], numpy.__version__)"
}

install_and_run from-git python "git+file://$root" &
from_git=$!

# The wheel is built from the sdist, as pip would, so it proves both.
python -m build -q --sdist --outdir dist "$root"
pip wheel -q --no-deps --wheel-dir dist dist/*.tar.gz
wait "$from_git"
wheel=$(echo dist/*-cp310-abi3-*.whl)
echo "Built $wheel, $(du -k "$wheel" | cut -f1) KiB"
auditwheel show "$wheel" | tee audit.txt
tr '\n' ' ' <audit.txt | grep -Eq 'following +platform +tag: +"manylinux_'
python -m zipfile -e "$wheel" unpacked
ls unpacked/*.dist-info/licenses/{LICENSE,NOTICE,licenses/protobuf.txt,licenses/utf8_range.txt} \
  unpacked/_tfnative/include/tfnative/{messages.hpp,typed/google/protobuf/any.hpp} \
  unpacked/tfnative/py.typed unpacked/_tfnative/{py.typed,declarations.pyi,typed/tensorflow.pyi} >/dev/null
for library in $(find unpacked -name '*.so*'); do
  if readelf -SW "$library" | grep -E '\.symtab|\.debug_'; then exit 1; fi
  if readelf -d "$library" | grep NEEDED |
    grep -Ev '\[(libtfnative|libstdc\+\+|libgcc_s|libc|libm|libpthread|ld-linux[-a-z0-9]*)\.so'; then exit 1; fi
done

pythons=$(
  for python in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/*/bin/python3 /usr/bin/python3 "$(command -v python)"; do
    "$python" -c 'import ensurepip, sys; sys.version_info >= (3, 10) and print(sys.version.split()[0], sys.executable)' 2>/dev/null || true
  done | sort -V | cut -d' ' -f2
)
install_and_run oldest "$(head -n 1 <<<"$pythons")" "$wheel" 'numpy==1.24.*' 'cffi==1.17.*'
install_and_run newest "$(tail -n 1 <<<"$pythons")" "$wheel"
oldest/bin/pip install -q "$wheel[test]" 'numpy==1.24.*' 'cffi==1.17.*'
newest/bin/pip install -q "$wheel[test]"

# A copy of the tests with no ../shared beside it, and nothing optional installed.
mkdir -p alone/checkout
git -C "$root" archive HEAD | tar -x -C alone/checkout
cd alone/checkout
unset TFNATIVE_TEST_ALL
# These spend their time in the C++ compiler, whatever the Python; the main run has them.
ignored=(--ignore=tests/{embedding/test_typed,project/test_build}.py)
"$work/oldest/bin/pytest" -q -rf -p no:cacheprovider "${ignored[@]}" >"$work/oldest.txt" &
oldest=$!
status=0
"$work/newest/bin/pytest" -q -rf -p no:cacheprovider "${ignored[@]}" || status=1
wait "$oldest" || status=1
cat "$work/oldest.txt"
exit "$status"
