# A cross build for Linux on Arm, and its tests in qemu-user. The emulator keeps this machine's
# memory order, so it cannot show a missing fence.
apt_install aarch64
install_test_requirements
build=$WORK/build
root=$CACHE/debian-aarch64
tools=$WORK/tools

# Unpacks Debian's Python for Arm into the cache. apt keeps its lists there, apart from the system's.
unpack_python() {
  local state=$root/apt archive
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=1
    -o APT::Sandbox::User="$(id -un)")
  rm -rf "$root"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends python3 libstdc++6
  for archive in "$state"/archives/*.deb; do dpkg-deb --extract "$archive" "$root"; done
  rm -rf "$state"
  # The emulator would look here before the machine's own folders.
  rm -rf "${root:?}"/{etc,var,usr/share}
  touch "$root/complete"
}

make_tools() {
  local tool version
  rm -rf "$tools"
  mkdir -p "$tools"
  # `-0` makes this script the interpreter's sys.executable, so its children are emulated too.
  printf '#!/usr/bin/env bash\nPYTHONHOME=%q exec qemu-aarch64 -0 "$0" %q "$@"\n' "$root/usr" \
    "$root/usr/bin/python3" >"$tools/arm-python"
  chmod +x "$tools/arm-python"
  for tool in cc c++; do ln -s "$ROOT/.ci/aarch64/compile" "$tools/$tool"; done
  for tool in nm addr2line; do ln -s "$(command -v aarch64-linux-gnu-$tool)" "$tools/$tool"; done
  version=$("$tools/arm-python" -c 'import sys; print(*sys.version_info[:2], sep=".")')
  [ -d "$WORK/packages" ] ||
    pip install -q --target "$WORK/packages" --python-version "$version" --only-binary :all: \
      --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 -r "$WORK/test.txt"
}

# The binding uses only the stable ABI, so this machine's Python headers serve.
compile() {
  cmake -S . -B "$build" -G Ninja --toolchain "$ROOT/native/cmake/toolchains/linux-aarch64.cmake" \
    -DTFNATIVE_PYTHON=ON -DPython_EXECUTABLE="$(command -v python)" \
    -DPython_INCLUDE_DIR="$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" -- --quiet
}

# The emulator logs each instruction that it meets for the first time.
crc_instructions_run() {
  QEMU_LOG=in_asm QEMU_LOG_FILENAME=$WORK/instructions.txt arm-python -c '
import sys, tfnative.records
with tfnative.records.Writer(sys.argv[1]) as writer:
    writer.write(bytes(1 << 16))' "$WORK/crc.tfrecord"
  # crc32cx, and pmull on doublewords, with any registers.
  grep -m 1 -E ' 9a[cd].5[c-f].. | crc32cx ' "$WORK/instructions.txt"
  grep -m 1 -E ' [04]e[ef].e[0-3].. | pmull2? .*1q' "$WORK/instructions.txt"
}

native_threads() {
  c++ -std=c++17 -O1 -Inative/include -Inative/private tests/native/threads.cc -pthread \
    -L"$build/site/_tfnative/lib" -ltfnative -Wl,-rpath,"$build/site/_tfnative/lib" -o "$WORK/threads"
  timeout 600 "$WORK/threads"
}

# The emulator ignores limits on memory, and /proc describes the emulator itself. It also aborts if
# the child of a process with threads starts one, so the tests run without xdist's and BLAS's threads.
test_folders() {
  OPENBLAS_NUM_THREADS=1 timeout 2400 arm-python -m pytest -q -rfE -p no:cacheprovider --durations=5 \
    --basetemp "$TEMPORARY/$1" -m "not (linux or linux_calls or no_emulator)" "${@/#/tests/}"
}

run_tests() {
  test_folders records checkpoints >"$WORK/files.txt" 2>&1 &
  local files=$! status=0
  test_folders embedding pointers tensors || status=1
  wait "$files" || status=1
  cat "$WORK/files.txt"
  return "$status"
}

export QEMU_LD_PREFIX=$root
[ -f "$root/complete" ] || unpack_python
make_tools
compile
export PATH=$tools:$PATH PYTHONPATH=$ROOT:$build/site:$WORK/packages
step crc crc_instructions_run
step threads native_threads
step tests run_tests
