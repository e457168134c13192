"""The state machine's long mode: its rules, driven by a seeded random source.

Run it from tests/ as `python -m support.long_run STEPS [FIRST_SEED]`. Each seed is one episode.
"""

import random
import sys
from collections import Counter

# Importing these adds their rules.
from support import (  # noqa: F401
    container_rules,
    cpp_rules,
    crossing_rules,
    layout_rules,
    object_rules,
    record_rules,
)
from support.rules import RULES
from support.world import World

EPISODE_STEPS = 1000
TAPE_BYTES = 16


def run_episode(seed):
    choices = random.Random(seed)
    with World() as world:
        while world.steps < EPISODE_STEPS:
            rule = choices.choice(RULES)
            try:
                world.step(rule, choices.randbytes(TAPE_BYTES))
            except Exception as error:
                where = f"seed {seed}, step {world.steps}, {rule.__name__}"
                raise AssertionError(f"{where}: {error}") from error
    return world.outcomes


def run(steps, first_seed=0):
    """Count the outcomes of each rule. A rule that finds nothing to work on is not a step."""
    outcomes = Counter()
    for seed in range(first_seed, first_seed - (-steps // EPISODE_STEPS)):
        outcomes += run_episode(seed)
    return outcomes


if __name__ == "__main__":
    totals = Counter()
    for (_, outcome), count in run(*map(int, sys.argv[1:])).items():
        totals[outcome] += count
    del totals["skipped"]
    print(f"{totals.total()} steps agreed with the model: {dict(totals.most_common())}")
