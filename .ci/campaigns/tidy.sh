# clang-tidy on the native code, actionlint on the workflows, and the pre-commit configuration.
install_test_requirements
pip_install clang-tidy==23.1.7 pre-commit
build=$WORK/build

# The shim is checked as unity sources, because reading protobuf's headers takes most of the time.
check_native_code() {
  local includes
  cmake -S . -B "$build" -G Ninja -DTFNATIVE_PYTHON=ON \
    -DPython_EXECUTABLE="$(command -v python)" >/dev/null
  printf '%s\0' "$build"/CMakeFiles/tfnative.dir/Unity/*.cxx native/src/schema/dynamic_ops.cc \
    native/src/base/new_and_delete.cc native/python/*.c |
    xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet --config-file=.clang-tidy -p "$build"
  mapfile -t includes < <(grep -o -- '-isystem [^ ]*' "$build/compile_commands.json" | sort -u | tr ' ' '\n')
  clang-tidy --quiet native/codegen/*.cc -- -std=c++17 "${includes[@]}" -Inative/include -Inative/private
  # The typed headers are templates, so they are checked where they are used.
  cmake --build "$build" --target tfnative_headers -- --quiet
  clang-tidy --quiet examples/faulty_stage/stage.cc -- -std=c++17 -I"$build/include"
}

check_workflows() {
  local prefix
  prefix=$(conda_prefix actionlint)
  "$prefix/bin/actionlint" .github/workflows/*.yml
  pre-commit validate-config .pre-commit-config.yaml
}

step clang-tidy check_native_code
step workflows check_workflows
