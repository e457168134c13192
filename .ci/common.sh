# What .ci/run and .ci/campaign share. It is sourced from the checkout's root.

ROOT=$PWD
CACHE=${TFNATIVE_CACHE_DIR:-${XDG_CACHE_HOME:-~/.cache}/tfnative}

# --- Choosing, timing and reporting steps ---

name_of() { basename "$1" .sh | sed 's/^[0-9]*-//'; }

# choose FOLDER [NAME...] sets `chosen` to the named scripts in a folder, or to all of them.
choose() {
  local file name known=()
  local -A files
  for file in "$1"/*.sh; do
    name=$(name_of "$file")
    known+=("$name")
    files[$name]=$file
  done
  shift
  (($#)) || set -- "${known[@]}"
  chosen=()
  for name; do
    if [ -z "$name" ] || [ -z "${files[$name]:-}" ]; then
      echo "$0: nothing is named '$name'. The names are: ${known[*]}." >&2
      exit 2
    fi
    chosen+=("${files[$name]}")
  done
}

# Sets WORK to a folder for environments and builds. One that TFNATIVE_CI_WORK names is kept, so
# that a failure can be examined and the next run builds less.
begin() {
  TEMPORARY=$(mktemp -d)
  trap 'rm -rf "$TEMPORARY"' EXIT
  WORK=$(realpath -m "${TFNATIVE_CI_WORK:-$TEMPORARY}")
  REPORT=$TEMPORARY/report
  mkdir -p "$WORK"
}

# step NAME COMMAND... runs a command up to its first error, records the outcome, and goes on.
# Never call it in a condition: bash would then ignore every error inside.
step() {
  local name=${STEP:+$STEP/}$1 started=$SECONDS outcome=passed
  echo "=== $name"
  set +e
  (
    set -e
    STEP=$name
    "${@:2}"
  )
  (($? == 0)) || outcome=FAILED
  set -e
  if grep -qs "^FAILED .* $name/" "$REPORT"; then outcome=FAILED; fi
  printf '%s %5d s  %s\n' "$outcome" $((SECONDS - started)) "$name" | tee -a "$REPORT"
}

finish() {
  echo "=== $SECONDS s in all"
  cat "$REPORT"
  if grep -q ^FAILED "$REPORT"; then exit 1; fi
}

# --- Installing ---

# Installs the packages of the named lists in .ci/apt. It needs root only if one is missing.
apt_install() {
  local list package missing=() as_root=()
  for list; do
    while read -r package; do
      [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing+=("$package")
    done <"$ROOT/.ci/apt/$list.txt"
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
}

# Most of these packages' modules are never imported, so pip does not compile them.
pip_install() { pip install -q --no-compile "$@"; }

# use_environment NAME [PYTHON] activates $WORK/NAME, in which scripts/test and scripts/lint then run.
use_environment() {
  export TFNATIVE_VENV=$WORK/$1
  [ -f "$TFNATIVE_VENV/bin/activate" ] || "${2:-${PYTHON:-python3}}" -m venv "$TFNATIVE_VENV"
  source "$TFNATIVE_VENV/bin/activate"
}

use_tools() {
  apt_install build
  use_environment venv
  pip_install -r "$ROOT/.ci/pip/tools.txt"
}

# Installs what the tests need besides tfnative itself, for the builds that CMake makes directly.
install_test_requirements() {
  python -m scikit_build_core.build project-table | python -c '
import json, sys
project = json.load(sys.stdin)
print(*project["dependencies"], *project["optional-dependencies"]["test"], sep="\n")' >"$WORK/test.txt"
  pip_install -r "$WORK/test.txt"
}

# Installs TensorFlow, Java, gdb, GoogleTest and the light neighbours, which the tests use.
install_references() {
  apt_install java testing
  pip_install -r "$ROOT/.ci/pip/tensorflow.txt" -r "$ROOT/.ci/pip/neighbours.txt"
  # Only its classes are needed, and it would otherwise pull in the GPU build of TensorFlow.
  pip_install --no-deps tensorflow-serving-api
}

# conda_prefix PACKAGE=VERSION prints a folder in the cache that has that package of conda-forge's.
conda_prefix() {
  local prefix=$CACHE/conda-${1//=/-}
  if [ ! -f "$prefix/complete" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "This campaign needs micromamba on the PATH, to install $1." >&2
      return 1
    fi
    rm -rf "$prefix"
    micromamba create -qy -p "$prefix" -c conda-forge "$1" >&2 || return
    touch "$prefix/complete"
  fi
  echo "$prefix"
}

# --- Building and trying wheels ---

make_sdist() {
  rm -rf "$WORK/sdist"
  python -m build -q --sdist --outdir "$WORK/sdist" "$ROOT"
}

# Builds the sdist into a wheel with the active environment, as pip would, and sets WHEEL to it.
make_wheel() {
  rm -rf "$VIRTUAL_ENV/wheel"
  pip wheel -q --no-deps --wheel-dir "$VIRTUAL_ENV/wheel" "$WORK"/sdist/*.tar.gz
  WHEEL=$(echo "$VIRTUAL_ENV"/wheel/*.whl)
}

# install_wheel EXTRAS [REQUIREMENT...] replaces any earlier build of the same version.
install_wheel() {
  pip_install --force-reinstall --no-deps "$WHEEL"
  pip_install "$WHEEL${1:+[$1]}" "${@:2}"
}

# Runs the README's main job with the active environment, from outside the checkout.
run_main_job() (
  sample=$ROOT/tests/data/run_callable_response.pb
  cd "$TEMPORARY"
  tfnative show "$sample" | grep "Slowest 5 of 23"
  python "$ROOT/examples/edit_response.py" "$sample" | grep "file's bytes: True"
  python -c 'import numpy, sys; print("Python", sys.version.split()[0], "NumPy", numpy.__version__)'
)

# Copies the checkout as it stands to a new folder with no ../shared beside it, and enters that.
enter_copy() {
  local copy
  copy=$(mktemp -d -p "$TEMPORARY")/checkout
  mkdir "$copy"
  git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
    tar -C "$ROOT" --null --ignore-failed-read -T - -c | tar -C "$copy" -x
  cd "$copy"
}

# test_under_asan BUILD [pytest's arguments] runs tests over BUILD/site with the sanitizer preloaded.
test_under_asan() {
  scripts/with-asan "$1" python -m pytest -q --capture=sys -p no:cacheprovider -n "$(nproc)" "${@:2}"
}

# The run must be over the given build, and a worker's leak must fail it.
check_that_asan_notices() {
  scripts/with-asan "$1" python -c 'import _tfnative; print(_tfnative.__file__)' | grep -F "$1"
  cat >"$1/site/planted_leak.py" <<'END'
import ctypes

def pytest_runtest_call():
    for _ in range(9):
        ctypes.CDLL(None).malloc(99)
END
  if test_under_asan "$1" -n 1 -p planted_leak tests/project/test_examples.py &>"$WORK/leak.txt"; then
    echo "A planted leak went unnoticed." >&2
    return 1
  fi
  grep -m 1 LeakSanitizer "$WORK/leak.txt"
}
