# The shim is checked as unity sources, because reading protobuf's headers takes most of the time.
build=$SCRATCH/tidy
cmake -S . -B "$build" -G Ninja -DTFNATIVE_PYTHON=ON \
  -DPython_EXECUTABLE="$(command -v python)" >/dev/null
printf '%s\0' "$build"/CMakeFiles/tfnative.dir/Unity/*.cxx native/src/schema/dynamic_ops.cc native/python/*.c |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet --config-file=.clang-tidy -p "$build"
includes=$(grep -o -- '-isystem [^ ]*' "$build/compile_commands.json" | sort -u)
clang-tidy --quiet native/codegen/*.cc -- -std=c++17 $includes -Inative/include -Inative/private
# The typed headers are templates, so they are checked where they are used.
clang-tidy --quiet examples/faulty_stage/stage.cc -- -std=c++17 $(tfnative config --cflags)
