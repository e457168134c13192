"""The one way to write a file: as a hidden draft, which takes the file's place once it is whole.

A draft's name follows from its file's, and its writer holds a lock on it. So the next writer finds
what a dead process has left, without listing the folder.
"""

from __future__ import annotations

import errno
import fcntl
import io
import itertools
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, TypeVar

from tfnative._core import lib
from tfnative._core.uninterruptible import chained
from tfnative._io import system
from tfnative._io.paths import descriptor_of, open_in_place
from tfnative._io.places import Place
from tfnative._io.saved_models import refuse_part

T = TypeVar("T")
Write = Callable[[IO[bytes]], object]

# Writers of one name take numbered slots. The search for orphans ends after this many empty ones.
_SLOTS_SEARCHED = 16
_LONGEST_NAME = 255
_UPLOAD_PIECE = 8 << 20
_STAGE = ".folder"


def hidden_stem(target: str) -> str:
    """Give the start of the names of a file's drafts, which no other program's pattern matches."""
    folder, name = os.path.split(target)
    coded = os.fsencode(name)
    return os.path.join(folder, f".tfnative-{lib.tfn_private_extend_crc(0, coded, len(coded)):08x}")


def _partial_name(target: str) -> str:
    folder, name = os.path.split(target)
    if len(os.fsencode(kept := f".{name}.partial")) > _LONGEST_NAME:
        return f"{hidden_stem(target)}.partial"
    return os.path.join(folder, kept)


def sync_folder(folder: str) -> None:
    with suppress(OSError):  # not every file system can, and the file is in place already
        opened: list[int] = []
        try:
            chained(partial(os.open, folder, os.O_RDONLY), opened.append)
            system.sync(opened[0])
        finally:
            if opened:
                os.close(opened[0])


def _is_name_of(path: str, file: io.FileIO) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.fstat(file.fileno()))
    except FileNotFoundError:
        return False


def claim(path: str, file: io.FileIO, *, without_locks: bool) -> bool:
    """Try to lock `file`, and say whether this process now holds the file that `path` names.

    `without_locks` is the answer on a file system that has none.
    """
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if isinstance(error, BlockingIOError) or not without_locks:
            return False
    return _is_name_of(path, file)


def _remove_orphans(stem: str) -> None:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    slot, end = 0, _SLOTS_SEARCHED
    while slot < end:
        if os.access(path := f"{stem}-{slot}.tmp", os.F_OK):
            end = slot + _SLOTS_SEARCHED
            with suppress(OSError), io.FileIO(path, "r+", opener=opener) as file:
                if claim(path, file, without_locks=False):
                    shutil.rmtree(path + _STAGE, ignore_errors=True)
                    os.unlink(path)
        slot += 1


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Make an error about a draft, or about no file, name the file that the caller asked for."""
    try:
        yield
    except OSError as error:
        is_ours = os.path.basename(str(error.filename)).startswith(".tfnative-")
        if error.errno is None or not (error.filename is None or is_ours):
            raise
        raise OSError(error.errno, error.strerror, name) from None


class Draft:
    """A hidden file that takes the place of `target` when it is published.

    Call `open` inside the `try` whose `finally` calls `discard`. Each step can be repeated.
    """

    def __init__(self, target: str, like: str | None = None) -> None:
        """The draft gets the owner and the mode of `like`, or else of `target`."""
        self.target = os.path.join(os.getcwd(), target) if not os.path.isabs(target) else target
        self.path, self.is_published = "", False
        self._like, self._files, self._opener = like or target, list[io.FileIO](), os.getpid()

    @property
    def file(self) -> io.FileIO:
        return self._files[-1]

    def open(self) -> None:
        old = os.stat(self._like) if os.path.isfile(self._like) else None
        mode = 0o666 if old is None else stat.S_IMODE(old.st_mode)
        _remove_orphans(stem := hidden_stem(self.target))
        for slot in itertools.count():
            self.path = f"{stem}-{slot}.tmp"
            create = partial(io.FileIO, self.path, "x", opener=partial(os.open, mode=mode))
            with suppress(FileExistsError):
                chained(create, self._files.append)
                if claim(self.path, self.file, without_locks=True):
                    break
                self._files.pop().close()  # another writer took it for an orphan
        if old is not None:
            with suppress(OSError):  # only root may give a file away
                os.fchown(self.file.fileno(), old.st_uid, old.st_gid)
            with suppress(OSError):  # the umask has had its say, and FAT has no modes
                os.fchmod(self.file.fileno(), mode)

    def fill(self, write: Callable[[IO[bytes]], T]) -> T:
        """Open the draft, have `write` fill it, and sync it."""
        self.open()
        with open(self.file.fileno(), "wb", closefd=False) as buffered:
            result = write(buffered)
        system.sync(self.file.fileno())
        return result

    def stage(self) -> str:
        """Open the draft, and give a folder that is removed with it."""
        self.open()
        os.mkdir(self.path + _STAGE)
        return self.path + _STAGE

    def _move_to(self, path: str) -> None:
        if _is_name_of(self.path, self.file):
            os.replace(self.path, path)
        elif not _is_name_of(path, self.file):
            raise FileNotFoundError(errno.ENOENT, "its draft was removed meanwhile", self.target)

    def publish(self) -> None:
        if not self.is_published:
            self._move_to(self.target)
            self.is_published = True
            sync_folder(os.path.dirname(self.target))

    def show(self) -> None:
        """Publish a draft that may go on growing. It is synced only if an old file is at stake."""
        if self.is_published:
            return
        if os.path.exists(self.target):
            system.sync(self.file.fileno())
        self._move_to(self.target)
        self.is_published = True
        with suppress(OSError):  # where locks are mandatory, it would keep readers out
            fcntl.flock(self.file, fcntl.LOCK_UN)

    def keep_as_partial(self) -> str:
        self._move_to(kept := _partial_name(self.target))
        return kept

    def remove_partial(self) -> None:
        with suppress(OSError):
            os.unlink(_partial_name(self.target))

    def discard(self) -> None:
        """Remove the draft if it is still one. A forked child leaves it to its parent."""
        if not self._files or self.file.closed:
            return
        try:
            with suppress(OSError):
                if os.getpid() == self._opener and _is_name_of(self.path, self.file):
                    shutil.rmtree(self.path + _STAGE, ignore_errors=True)
                    os.unlink(self.path)
        finally:
            self.file.close()


class RemoteDraft:
    """A local file that is uploaded whole, because an object store cannot append or take back."""

    def __init__(self, place: Place) -> None:
        self._place, self.is_published = place, False

    def open(self) -> None:
        self.file: Any = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def fill(self, write: Callable[[IO[bytes]], T]) -> T:
        self.open()
        with open(self.file.fileno(), "wb", closefd=False) as buffered:
            return write(buffered)

    def _upload(self, path: str) -> None:
        files, hidden = self._place.files, f"{hidden_stem(path)}-{os.urandom(8).hex()}.tmp"
        try:
            with files.open(hidden, "wb", compression=self._place.compression) as remote:
                for start in range(0, os.fstat(self.file.fileno()).st_size, _UPLOAD_PIECE):
                    remote.write(os.pread(self.file.fileno(), _UPLOAD_PIECE, start))
            files.mv(hidden, path)
        except BaseException as error:
            with suppress(Exception):  # each file system has errors of its own
                files.rm_file(hidden)
            if isinstance(error, NotImplementedError):
                reason = "its file system cannot write and rename a file"
                raise OSError(errno.EROFS, reason, self._place.name) from error
            raise

    def publish(self) -> None:
        self._upload(self._place.path)
        self.is_published = True

    show = publish

    def keep_as_partial(self) -> str:
        self._upload(kept := _partial_name(self._place.path))
        return str(self._place.files.unstrip_protocol(kept))

    def remove_partial(self) -> None:
        with suppress(OSError):
            self._place.files.rm_file(_partial_name(self._place.path))

    def discard(self) -> None:
        if hasattr(self, "file"):
            self.file.close()


def draft_for(place: Place, *, is_graph: bool = False) -> Draft | RemoteDraft | None:
    """Give a new draft of a file, or None for a device, a pipe or a descriptor, which take none."""
    place.refuse_folder()
    if not place.is_local:
        return RemoteDraft(place)
    path = place.path
    if not path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    if descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path)):
        return None
    if not is_graph:
        refuse_part(path)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return Draft(os.path.realpath(path))


def replace_file(
    place: Place,
    write: Write,
    first: Callable[[], object] = lambda: None,
    *,
    is_graph: bool = False,
) -> None:
    """Have `write` fill a file, which takes the place of the old one if that ends well.

    `first` is called when the new file is whole, just before it appears. A link is followed. Only a
    caller that has checked a graph, and says so, may replace a part of a SavedModel.
    """
    with blaming(place.name):
        if (draft := draft_for(place, is_graph=is_graph)) is None:
            with io.BufferedWriter(open_in_place(place.path)) as file:
                write(file)
            return
        try:
            draft.fill(write)
            first()
            draft.publish()
        finally:
            draft.discard()
