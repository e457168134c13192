"""Faults that strike at a chosen, repeatable point of a call."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import tfnative as tfn
from support import PLAIN, ROOT, run_module
from tfnative._core import Owner

_PACKAGE = str(Path(tfn.__file__).parent)
_refuse_after = getattr(ctypes.CDLL(None), "refuse_after", None)
CAN_REFUSE_MEMORY = _refuse_after is not None


class Interrupt(KeyboardInterrupt):
    pass


class Interruption:
    """Raises where a signal handler could: as one of our functions starts, or a C call returns."""

    error = Interrupt

    def __init__(self, point):
        self.point, self.struck = point, False

    def during(self, call):
        left = self.point

        def watch(frame, event, argument):
            nonlocal left
            is_ours = frame.f_code.co_filename.startswith(_PACKAGE) or isinstance(
                getattr(argument, "__self__", None), Owner
            )
            if event in ("call", "c_return") and is_ours:
                left -= 1
                if left < 0:
                    self.struck = True
                    raise Interrupt  # which also ends the profiling

        def report(unraisable):
            if unraisable.exc_type is not Interrupt:  # Python drops what a finalizer raises
                hook(unraisable)

        hook, sys.unraisablehook = sys.unraisablehook, report
        sys.setprofile(watch)
        try:
            return call()
        finally:
            sys.setprofile(None)
            sys.unraisablehook = hook


class Refusal:
    """Refuses one of C++'s allocations, or all from there on. It needs `run_refusing`."""

    error = MemoryError

    def __init__(self, point, for_good=False):
        self.point, self.for_good, self.struck = point, for_good, False

    def during(self, call):
        _refuse_after(ctypes.c_long(self.point), self.for_good)
        try:
            return call()
        finally:
            self.struck = _refuse_after(ctypes.c_long(-1), False) > 0


def build_refuser(folder):
    library = folder / "refuse_memory.so"
    source = ROOT / "tests" / "native" / "refuse_memory.cc"
    subprocess.run(["c++", "-O1", "-shared", "-fPIC", source, "-o", library], check=True, env=PLAIN)
    return library


def run_refusing(library, module, *arguments):
    """Run one of these modules where a Refusal works, and return what it printed."""
    # A message that is lost for want of memory is never freed.
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:detect_leaks=0"
    preload = f"{library} {os.environ.get('LD_PRELOAD', '')}"
    return run_module(module, *arguments, LD_PRELOAD=preload, ASAN_OPTIONS=sanitizer)
