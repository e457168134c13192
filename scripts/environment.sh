# Sourced from the checkout's root: enters .venv, and makes it first if need be.
[ -f .venv/bin/activate ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate

# Reads a verbose build's output, and shows each stage and how far it has come.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    if [[ $line =~ --\ (tfnative:\ .*) ]]; then
      echo "${BASH_REMATCH[1]}"
      shown=0
    elif [[ $line =~ ^\ *\[([0-9]+)/([0-9]+)\]\ (Building|Linking) ]]; then
      percent=$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))
      if ((percent / 5 > shown / 5 && percent < 100)); then
        echo "  $percent% after $SECONDS s"
        shown=$percent
      fi
    fi
  done
}

# Installs the checkout with the given extras, unless .venv has these very sources already.
install_tfnative() {
  local stamp=".venv/installed-${1:-plain}" log=.venv/build.log
  if [ -f "$stamp" ] && [ -z "$(find pyproject.toml CMakeLists.txt native tfnative pytest_tfnative \
    build_ffi.py tools/stubs -type f -not -name '*.pyc' -newer "$stamp")" ]; then
    return
  fi
  echo "Building tfnative. The first build compiles protobuf, in about ten minutes on two cores." >&2
  if ! PIP_VERBOSE=1 CMAKE_GENERATOR=Ninja pip install ".${1:+[$1]}" 2>&1 | tee "$log" | show_progress >&2; then
    tail -n 40 "$log" >&2
    echo "The build failed; all of its output is in $log." >&2
    return 1
  fi
  touch "$stamp"
}
