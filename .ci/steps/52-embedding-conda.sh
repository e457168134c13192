# tfnative on conda-forge's libprotobuf and a host's own classes.
source .ci/conda-host.sh
build=$SCRATCH/conda-host
cmake -S tests/embedding/host -B "$build" -G Ninja -DCMAKE_PREFIX_PATH="$conda;$classes" \
  -DPython_EXECUTABLE="$(command -v python)"
cmake --build "$build"

# conda-forge's libprotobuf needs its own libstdc++, and NumPy would load the system's first.
export LD_PRELOAD=$conda/lib/libstdc++.so.6 PYTHONPATH=$build/example/tfnative/site:$PWD
python examples/host_classes/run.py "$build/example/libhost.so"
# These count or alias payloads, which only a Cord field has.
cords='test_totals_follow_each_allocation or test_max_bytes_is_enforced'
cords+=' or test_serializing_counts_payloads or test_flags_choose_merging_and_aliasing'
cords+=' or over_bytes_is_still_aliased or test_aliasing_a_payload_again_builds_no_chain'
HOST_CHECKS=$build/libchecks.so python -m pytest -q -k "not ($cords)" \
  tests/embedding/{host/checks,test_loans,test_handles}.py tests/pointers tests/ownership
