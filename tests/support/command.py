"""Running the `tfnative` command."""

import contextlib
import io
import json
import os
import pty
import subprocess
import sys
from typing import NamedTuple

from tfnative._cli import UNEXPECTED, main

COMMAND = [sys.executable, "-m", "tfnative"]


class Done(NamedTuple):
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def rows(self):
        """The lines, with the padding of their columns taken out."""
        return [" ".join(line.split()) for line in self.out.splitlines()]

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.raw, parse_constant=refuse)


def run(*arguments, stdin=b""):
    """In this process, which is quick and lets the leak check see it."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    real_stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(stdin))
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main(list(map(str, arguments)))
    except SystemExit as stop:
        status = stop.code
    finally:
        sys.stdin = real_stdin
    out.flush()
    assert UNEXPECTED not in err.getvalue()
    return Done(status, out.buffer.getvalue(), err.getvalue())


@contextlib.contextmanager
def on_terminal(*arguments):
    """A process with a pipe for input, and a function that reads its terminal up to some bytes."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm", "PYTHONIOENCODING": "utf-8"},
    )
    os.close(terminal)

    def read(until=None):
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while (until is None or until not in shown) and (more := os.read(screen, 1 << 16)):
                shown += more
        return shown

    try:
        with process:
            yield process, read
    finally:
        os.close(screen)
