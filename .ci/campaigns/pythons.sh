# One abi3 wheel serves every Python, whichever built it. The tests run with nothing optional
# installed, and with no ../shared.
oldest=3.10
oldest_packages=('numpy==1.24.*' 'cffi==1.17.*')
newest=3.15
# Its headers assume immortal constants even for older Pythons' stable ABI.
middle=3.12

use_python() {
  local prefix
  prefix=$(conda_prefix "python=$1")
  use_environment "$1" "$prefix/bin/python"
}

build_on() {
  use_python "$1"
  make_wheel
}

# try_wheel BUILT_ON RUN_ON MARKERS [REQUIREMENT...]
try_wheel() {
  WHEEL=$(echo "$WORK/$1"/wheel/*-cp310-abi3-*.whl)
  use_python "$2"
  install_wheel test "${@:4}"
  run_main_job
  enter_copy
  scripts/test -q -rfE -m "$3"
}

make_sdist
step "build on $newest" build_on "$newest"
step "build on $middle" build_on "$middle"
step "from $newest on $oldest" try_wheel "$newest" "$oldest" "not compiler" "${oldest_packages[@]}"
step "from $middle on $oldest" try_wheel "$middle" "$oldest" abi3 "${oldest_packages[@]}"
step "from $middle on $newest" try_wheel "$middle" "$newest" "not compiler"
