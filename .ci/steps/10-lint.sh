scripts/lint
