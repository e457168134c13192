# Native threads over the C ABI, with the shim and libprotobuf both under TSan.
build=$WORK/build
cmake -S . -B "$build" -G Ninja -DTFNATIVE_SANITIZE=thread >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target tfnative -- --quiet
g++ -std=c++17 -O1 -g -fsanitize=thread -Inative/include -Inative/private tests/native/threads.cc \
  -L"$build" -ltfnative -Wl,-rpath,"$build" -o "$build/threads"
TSAN_OPTIONS=halt_on_error=1 timeout 600 "$build/threads"

# Reads through C++ references take no lock.
cmake --build "$build" --target tfnative_headers -- --quiet
g++ -std=c++17 -g -fsanitize=thread -I"$build/include" tests/embedding/typed/values.cc \
  -L"$build" -ltfnative -Wl,-rpath,"$build" -o "$build/values"
TSAN_OPTIONS=halt_on_error=1 timeout 600 "$build/values"
