# The examples that use the ordinary wheel, built against the installed one.
cmake_dir=$(tfnative config --cmake-dir)
for example in cpp_stage embed_python shared_memory tensorflow_session; do
  cmake -S "examples/$example" -B "$TEMPORARY/$example" -G Ninja \
    -Dtfnative_DIR="$cmake_dir" -DPython_EXECUTABLE="$(command -v python)"
  cmake --build "$TEMPORARY/$example"
done
python examples/cpp_stage/run.py "$TEMPORARY/cpp_stage/libstage.so"
"$TEMPORARY/embed_python/pipeline"
python examples/shared_memory/producer.py "$TEMPORARY/shared_memory/consumer" | grep "2: .* copied 0 bytes"
python examples/tensorflow_session/check.py "$TEMPORARY/tensorflow_session/run_callable" |
  grep "^Aligned: .* 0 payload bytes"
