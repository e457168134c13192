# A wheel built by Clang, and the tests on it, which compile their own C++ with Clang too.
apt_install clang
# Stripping would remove the compiler's name, which is checked below.
export CC=clang CXX=clang++ SKBUILD_INSTALL_STRIP=false
make_sdist
make_wheel
install_wheel test
readelf -p .comment "$(tfnative config --lib-dir)/libtfnative.so" | grep -i clang
scripts/test -q -rfE
