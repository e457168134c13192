# Every reference is installed, so a test that misses one fails, and does not skip.
TFNATIVE_TEST_ALL=1 scripts/test -q -m "not ecosystem" --durations=10
