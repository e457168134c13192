# A wheel built by Clang, and the tests on it, which compile their own C++ with Clang too.
apt_install clang
export CC=clang CXX=clang++
make_sdist
make_wheel
install_wheel test
readelf -p .comment "$(tfnative config --lib-dir)/libtfnative.so" | grep -i clang
scripts/test -q -rfE
