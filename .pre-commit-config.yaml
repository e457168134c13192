# The hook runs the same command as CI, so the tools' versions are pinned in pyproject.toml alone.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and clang-format
        entry: scripts/lint
        language: system
        pass_filenames: false
        types_or: [python, pyi, c, c++, toml]
