# Sourced from the checkout's root. `enter_environment [EXTRAS]` activates .venv, with an editable
# install of the checkout that is up to date. TFNATIVE_VENV names another environment, which is
# used as it is.

# Reads a verbose build's output, and shows each stage and how far it has come.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    if [[ $line =~ --\ (tfnative:\ .*) ]]; then
      echo "${BASH_REMATCH[1]}"
      shown=0
    elif [[ $line =~ ^\ *\[([0-9]+)/([0-9]+)\]\ (Building|Linking) ]]; then
      percent=$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))
      if ((percent / 20 > shown / 20 && percent < 100)); then
        echo "  $percent% after $SECONDS s"
        shown=$percent
      fi
    fi
  done
}

# Runs a step of the build, and shows its output only if it fails.
logged() {
  local log=.venv/build.log
  if ! PIP_VERBOSE=1 "$@" 2>&1 | tee "$log" | show_progress; then
    tail -n 40 "$log"
    echo "The build failed; all of its output is in $log."
    return 1
  fi
}

make_environment() {
  local python=${PYTHON:-python3}
  if [[ ! $(uname -s) =~ ^(Linux|Darwin)$ ]]; then
    echo "tfnative runs only on Linux and macOS, and this system is $(uname -s). On Windows, use WSL."
    return 1
  fi
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "tfnative needs Python 3.10 or later, which $python is not. Set PYTHON to one."
    return 1
  fi
  "$python" -m venv .venv
}

# pip's isolated tools get a new path each time, which would make every build start again. So the
# tools go into .venv, and the build keeps its folder there.
install_checkout() {
  local tool tools=()
  while read -r tool; do tools+=("$tool"); done < <(sed -n '/^requires = \[/,/^\]/s/^ *"\(.*\)",$/\1/p' pyproject.toml)
  logged pip install cmake ninja "${tools[@]}"
  CMAKE_GENERATOR=Ninja logged python -m pip install --no-build-isolation \
    --config-settings=build-dir=.venv/build --editable ".${1:+[$1]}"
}

update_checkout() {
  local stamp=.venv/build/installed-${1:-plain}
  # Two scripts at once would write the same objects. The lock lasts until descriptor 9 closes.
  python -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
  if [ "$stamp" -nt pyproject.toml ]; then
    logged cmake --build .venv/build
  else
    [ -d .venv/build ] || echo "Building tfnative. A first build takes about five minutes on two cores."
    install_checkout "$1"
    touch "$stamp"
  fi
}

enter_environment() {
  if [ -n "${TFNATIVE_VENV:-}" ]; then
    source "$TFNATIVE_VENV/bin/activate"
    return
  fi
  [ -f .venv/bin/activate ] || make_environment >&2
  source .venv/bin/activate
  update_checkout "${1:-}" >&2 9>.venv/lock
}
