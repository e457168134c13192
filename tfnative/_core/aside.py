"""A call that runs in a thread of its own."""

import _thread
from collections.abc import Callable


class Aside:
    """Runs a call in a new thread.

    It avoids `threading`, because a signal handler could wait for a lock that its own thread holds.
    """

    def __init__(self, call: Callable[[], object]) -> None:
        self._calls, self._errors = [call], list[BaseException]()
        self._unstarted, self._unfinished = _thread.allocate_lock(), _thread.allocate_lock()
        self._unstarted.acquire()
        self._unfinished.acquire()
        try:
            _thread.start_new_thread(self._run, ())
        except RuntimeError:  # Python is shutting down, or has no room for a thread
            self._run()
        self._unstarted.acquire()  # or the new thread may queue behind this one, on the same core

    def _run(self) -> None:
        self._unstarted.release()
        try:
            self._calls.pop()()
        except BaseException as error:
            self._errors.append(error)
        finally:
            self._unfinished.release()

    def finish(self) -> None:
        """Wait for the call, and raise what it raised."""
        self._unfinished.acquire()
        if self._errors:
            raise self._errors.pop()
