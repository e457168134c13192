# clang-tidy on the native code, actionlint on the workflows, and the configurations of cibuildwheel
# and pre-commit.
install_test_requirements
pip_install clang-tidy==23.1.7 pre-commit -r .ci/pip/release.txt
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
  clang-tidy --quiet native/src/base/platform_posix.cc -- -std=c++17 "${includes[@]}" -Inative/src
  # The typed headers are templates, so they are checked where they are used.
  cmake --build "$build" --target tfnative_headers -- --quiet
  clang-tidy --quiet examples/faulty_stage/stage.cc -- -std=c++17 -I"$build/include"
}

check_workflows() {
  local prefix
  prefix=$(conda_prefix actionlint)
  "$prefix/bin/actionlint" .github/workflows/*.yml
  cibuildwheel --print-build-identifiers --platform linux --archs x86_64,aarch64 | grep cp310-manylinux_aarch64
  cibuildwheel --print-build-identifiers --platform macos | grep cp310-macosx_arm64
  pre-commit validate-config .pre-commit-config.yaml
}

step clang-tidy check_native_code
step workflows check_workflows
