"""Reading a file that another program may write over: its own bytes come back, or an error."""

from __future__ import annotations

import errno
import io
import os
import resource
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, TYPE_CHECKING

from tfnative._errors import ChangedError
from tfnative._io import system
from tfnative._io.inflate import BrokenStreamError
from tfnative._io.paths import open_without_waiting

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_CHANGED = "the file has changed since it was opened; open it again"
_CLOCK_TICK = 0.01  # before Linux 6.13, two writes within one tick may get one time
_APPEND_SECONDS = 0.1
_PIECE = 1 << 20
_held: set[io.FileIO] = set()


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """Give a value that changes when a file is written to or replaced, but not if renamed."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def changed(name: str = "") -> ChangedError:
    return ChangedError(f"{name}: {_CHANGED}" if name else _CHANGED)


@contextmanager
def unchanging(paths: Iterable[str]) -> Iterator[None]:
    """Raise after the block if any of these files has changed during it.

    It is for work that opens its files more than once, or leaves the reading to another library.
    """
    before = {path: stamp_of(os.stat(path)) for path in paths if os.path.isfile(path)}
    yield
    for path, stamp in before.items():
        if stamp_of(os.stat(path)) != stamp:
            raise changed(path)


def open_regular(path: str) -> tuple[io.FileIO, os.stat_result]:
    file = open_without_waiting(path)
    if not stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
        file.close()
        raise OSError(errno.ESPIPE, "not a regular file, so it cannot be read in parts", path)
    return file, status


class StableFile:
    """A regular file, as it was when this was made. Threads and forked children may share it.

    It stays open, so that it can be deleted or replaced. Once a quarter of the process's
    descriptors are held so, it is opened for each read, and a replaced one counts as changed.
    """

    _file: io.FileIO | None = None

    def __init__(self, path: str) -> None:
        file, status = open_regular(path)
        self.path, self.size, self.stamp = path, status.st_size, stamp_of(status)
        self._whole_path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
        self._modified, self._held = status.st_mtime, _held
        if len(_held) < resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4:
            self._file = file
            _held.add(file)
        else:
            file.close()

    def __del__(self) -> None:
        if self._file is not None:
            self._held.discard(self._file)
            self._file.close()

    def settle(self) -> None:
        """Wait until a change would get a new time. Data with no checksum has no other guard."""
        if 0 <= (age := time.time() - self._modified) < _CLOCK_TICK:
            time.sleep(_CLOCK_TICK - age)

    def is_at_its_path(self) -> bool:
        return stamp_of(os.stat(self._whole_path)) == self.stamp

    def _using(self, read: Callable[[int], int]) -> None:
        """Call `read` with a descriptor, and raise if it has missed bytes or the file has changed.

        `read` gives the count of bytes that it has missed.
        """
        file = self._file
        try:
            with nullcontext(file) if file else open_without_waiting(self._whole_path) as opened:
                if read(opened.fileno()) or stamp_of(os.fstat(opened.fileno())) != self.stamp:
                    raise changed(self.path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.path) from None

    def read_into(self, target: memoryview, offset: int) -> None:
        """Fill a flat buffer of bytes. The caller has checked that they lie within `size`."""

        def read(descriptor: int) -> int:
            done = 0
            while done < len(target) and (
                count := system.read_at(descriptor, target[done:], offset + done)
            ):
                done += count
            return len(target) - done

        self._using(read)

    def copy_to(self, file: IO[bytes], start: int, stop: int) -> None:
        """Append to a regular file. The kernel copies a long stretch itself, where it can."""
        if stop - start >= _PIECE and self._file is not None:
            file.flush()
            start = system.copy_in_kernel(self._file.fileno(), file.fileno(), start, stop)
            file.seek(0, os.SEEK_END)
            self._using(lambda descriptor: 0)
        for offset in range(start, stop, _PIECE):
            file.write(self[offset : min(offset + _PIECE, stop)])

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> memoryview:
        """Read what the same slice of a mapping would give."""
        start, stop, _ = part.indices(self.size)
        self.read_into(data := memoryview(bytearray(max(0, stop - start))), start)
        return data


class Cursor(io.RawIOBase):
    """A StableFile as a file object, with a position of its own."""

    def __init__(self, file: StableFile, position: int = 0) -> None:
        self._file, self._position = file, position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._file.size)[whence]) < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self._file.path)
        self._position = position
        return position

    def readinto(self, buffer: WriteableBuffer) -> int:
        target = memoryview(buffer).cast("B")[: max(0, self._file.size - self._position)]
        self._file.read_into(target, self._position)
        self._position += len(target)
        return len(target)


def regular_descriptor(file: object) -> int | None:
    """Give the descriptor of a plain, regular file, or else None.

    A wrapper such as GzipFile has a descriptor too, but not of the bytes that it gives.
    """
    raw = file.raw if isinstance(file, io.BufferedReader) else file
    is_regular = isinstance(raw, io.FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
    return raw.fileno() if isinstance(raw, io.FileIO) and is_regular else None


def only_growing(pieces: Iterable[bytes], descriptor: int, position: int) -> Iterator[bytes]:
    """Pass on a file's pieces from `position` on, and raise if it changes other than by growing."""
    seen, last = os.fstat(descriptor), b""

    def check() -> os.stat_result:
        if stamp_of(now := os.fstat(descriptor)) == stamp_of(seen):
            return now
        if now.st_size == seen.st_size:  # an append sets the time before the size
            time.sleep(_APPEND_SECONDS)
            now = os.fstat(descriptor)
        again = os.pread(descriptor, len(last), position - len(last))
        if now.st_size <= seen.st_size or again != last:
            raise BrokenStreamError(_CHANGED)
        return now

    for piece in pieces:
        seen, last, position = check(), piece, position + len(piece)
        yield piece
    check()
