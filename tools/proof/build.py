"""A finished Ninja build, whose commands are reused to swap a few of its objects for others."""

import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


class Build:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()
        listing = ["ninja", "-C", str(self.folder), "-t", "commands", "tfnative"]
        lines = subprocess.run(listing, check=True, capture_output=True, text=True).stdout
        self._commands = [shlex.split(line) for line in lines.splitlines()]

    def compile_command(self, source: Path) -> list[str]:
        return next(words for words in self._commands if words[-2:] == ["-c", str(source)])

    def link_command(self) -> list[str]:
        """The command that links libtfnative.so."""
        words = next(words for words in self._commands if "-shared" in words)
        words = words[words.index("&&") + 1 :]  # CMake writes `: && link && :`
        return [word for word in words[: words.index("&&")] if "--dependency-file" not in word]

    def run(self, command: list[str]) -> None:
        subprocess.run(command, cwd=self.folder, check=True)


def output_of(command: list[str]) -> str:
    return command[command.index("-o") + 1]


def replaced(command: list[str], changes: dict[str, str]) -> list[str]:
    return [changes.get(word, word) for word in command]
