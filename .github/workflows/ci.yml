name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  run:
    runs-on: ubuntu-latest
    # Debian 12 is the system that the project is tested on, and .ci/apt has its package names.
    container:
      image: python:3.11-bookworm
      options: --init --shm-size=2g --cap-add=SYS_PTRACE
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/tfnative
          key: build-${{ hashFiles('native/cmake/**', 'native/codegen/**', 'native/protos/**', 'native/src/schema/*_table.h') }}
          restore-keys: build-
      - run: .ci/run
