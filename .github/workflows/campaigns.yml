name: Campaigns

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  campaign:
    strategy:
      fail-fast: false
      matrix:
        name: [aarch64, asan, clang, ecosystem, free-threaded, hosts, installs, macos, posix, pythons, tidy, tsan]
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      # The sanitizers stop other threads with ptrace, and TSan turns address randomization off.
      options: --init --shm-size=2g --cap-add=SYS_PTRACE --security-opt=seccomp=unconfined
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/campaign ${{ matrix.name }}
