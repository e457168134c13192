build=$SCRATCH/tidy
cmake -S . -B "$build" -G Ninja -DTFNATIVE_PYTHON=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
git ls-files -z 'native/*.cc' 'native/*.c' |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build" --extra-arg=-Wno-unknown-warning-option
