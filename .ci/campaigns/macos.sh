# Compiles and links the library, the binding and the C++ tests for macOS on Arm. It runs none of them.
pip_install ziglang==0.17.1
install_test_requirements
PATH=$(python -c 'import ziglang; print(*ziglang.__path__)'):$PATH
export ZIG_GLOBAL_CACHE_DIR=$CACHE/zig
build=$WORK/build
package=$build/site/_tfnative

# The binding uses only the stable ABI, so this machine's Python headers serve.
compile() {
  cmake -S . -B "$build" -G Ninja --toolchain "$ROOT/native/cmake/toolchains/macos-arm64.cmake" \
    -DTFNATIVE_PYTHON=ON -DPython_EXECUTABLE="$(command -v python)" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" -- --quiet
  local binary
  for binary in "$package/lib/libtfnative.dylib" "$package/binding.abi3.so"; do
    # These bytes start a 64-bit Mach-O file for Arm.
    [ "$(od -An -N8 -tx1 "$binary" | tr -d ' ')" = cffaedfe0c000001 ]
  done
}

link_programs() {
  local flags=(-target aarch64-macos.13.3 -g0 -Wall -Wextra -Werror -I"$build/include" -L"$package/lib" -ltfnative)
  zig cc -std=c99 tests/embedding/consumer/from_c.c "${flags[@]}" -o "$WORK/from_c"
  mkdir -p "$WORK/programs"
  printf '%s\n' tests/embedding/consumer/from_cpp.cc tests/embedding/typed/{values,tensors}.cc |
    xargs -P "$(nproc)" -I{} sh -c 'source=$1; shift; "$@" "$source" -o "$0/${source##*/}.out"' \
      "$WORK/programs" {} zig c++ -std=c++17 "${flags[@]}"
}

compile
step programs link_programs
