# The tests of native code under ASan, UBSan and leak detection; then the mutants, and a short fuzz.
build=$SCRATCH/asan
cmake -S . -B "$build" -G Ninja -DTFNATIVE_PYTHON=ON -DTFNATIVE_SANITIZE=address \
  -DPython_EXECUTABLE="$(command -v python)" >/dev/null
ninja -C "$build" --quiet

# The run must be over this build, and must notice a leak.
scripts/with-asan "$build" python -c 'import _tfnative; print(_tfnative.__file__)' | grep -F "$build"
leak='import ctypes; [ctypes.CDLL(None).malloc(99) for _ in range(9)]'
if scripts/with-asan "$build" python -c "$leak" 2>"$SCRATCH/leak.txt"; then exit 1; fi
grep -q LeakSanitizer "$SCRATCH/leak.txt"

# The sanitizer's frames are too large for the tests on a small stack. Before LLVM 18, its
# allocator does not survive a fork while another thread allocates.
run_tests() {
  scripts/with-asan "$build" python -m pytest -q --capture=sys -p no:cacheprovider \
    -k 'not (stack or fork_while_other_threads or tensorflow or upb_s_bytes or manual_s or real_loader or onnx or stubs or grow_memory or too_little_memory or forks_that)' "$@"
}

# Two processes of our own, because xdist drops the status with which a worker reports a leak.
run_tests tests/ownership tests/embedding/test_{loans,handles,typed,c_files}.py \
  tests/proof/test_{state_machine,sweeps,threads}.py >"$SCRATCH/asan-tests.txt" 2>&1 &
background=$!
status=0
run_tests tests/files tests/java tests/checkpoints/test_reading.py tests/schemas \
  tests/records/test_{column,wire_column,write_batch,dataset,parse_examples}.py \
  tests/tensors/test_{aligned,shared_memory}.py \
  tests/pointers/test_{accessors,streams,raw_memory,arrays,lifetime,containers,container_methods,javacpp_members,reflection,wire}.py ||
  status=1
python -m tools.proof.mutants "$build" || status=1
python -m tools.proof.fuzz "$build" 10 -seed=1 -runs=50000 -verbosity=0 || status=1
wait "$background" || status=1
cat "$SCRATCH/asan-tests.txt"
exit "$status"
