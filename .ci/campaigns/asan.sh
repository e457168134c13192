# Every test that can run under ASan, UBSan and leak detection; then the mutants and the fuzzers.
apt_install clang
install_references
pip_install -r .ci/pip/ecosystem.txt
install_test_requirements
build=$WORK/build

compile() {
  cmake -S . -B "$build" -G Ninja -DTFNATIVE_PYTHON=ON -DTFNATIVE_SANITIZE=address \
    -DPython_EXECUTABLE="$(command -v python)" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" -- --quiet
}

run_tests() {
  check_that_asan_notices "$build"
  TFNATIVE_TEST_ALL=1 test_under_asan "$build" --dist loadfile -m "not no_asan" --durations=25
}

# Each of these keeps only one core busy.
run_mutants_and_fuzzers() {
  mkdir -p "$WORK/fuzz-records/corpus"
  scripts/with-asan "$build" python tests/records/fuzz/seeds.py "$WORK/fuzz-records/corpus"
  python -m tools.proof.mutants "$build" >"$WORK/mutants.txt" 2>&1 &
  local mutants=$! status=0
  python -m tools.proof.fuzz "$build" 10 -seed=1 -runs=50000 -verbosity=0 || status=1
  scripts/fuzz-records "$WORK/fuzz-records" -seed=1 -runs=100000 -verbosity=0 -print_final_stats=1 ||
    status=1
  wait "$mutants" || status=1
  cat "$WORK/mutants.txt"
  return "$status"
}

compile
step tests run_tests
step mutants-and-fuzzers run_mutants_and_fuzzers
