# Sourced from the checkout's root: enters .venv, and makes it first if need be.
[ -f .venv/bin/activate ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate

# Installs the checkout with the given extras, unless .venv has these very sources already.
install_tfnative() {
  local stamp=".venv/installed-${1:-plain}"
  if [ -f "$stamp" ] && [ -z "$(find pyproject.toml CMakeLists.txt build_ffi.py native tfnative pytest_tfnative \
    -type f -not -name '*.pyc' -newer "$stamp")" ]; then
    return
  fi
  echo "Building tfnative. The first build compiles protobuf and takes minutes." >&2
  pip install -q ".${1:+[$1]}"
  touch "$stamp"
}
