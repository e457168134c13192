# The tests with PyTorch, Dask and Ray.
make_sdist
pip_install -r .ci/pip/neighbours.txt -r .ci/pip/ecosystem.txt &
neighbours=$!
make_wheel
wait "$neighbours"
install_wheel test
TFNATIVE_TEST_ALL=1 scripts/test -q -m ecosystem
