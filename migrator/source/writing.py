"""Writing a set of changes: all of them, or none."""

import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from migrator.model import FileChange, UsageError
from migrator.source.discovery import STAGED_SUFFIX

_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class WriteError(UsageError):
    """The message is one line that names the file and the cause."""


def unwritable(root: Path, path: str) -> str | None:
    """Why a file cannot be replaced or created without harm, if it cannot."""
    target = Path(os.path.realpath(root / path))
    if not target.is_relative_to(root.resolve()):
        return "it links to a file outside the project; migrate that file where it is"
    if not os.access(target.parent, os.W_OK | os.X_OK):
        return "its folder is read-only or missing; make the folder writable"
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        return f"it cannot be examined ({error.strerror})"
    # `os.access` alone says yes to root.
    if not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP) or not os.access(target, os.W_OK):
        return "it is read-only; make it writable"
    if status.st_nlink > 1:
        return "it has a hard link, which would keep the old code; replace the link with a copy"
    if hasattr(os, "geteuid") and os.geteuid() not in (0, status.st_uid):
        return "it belongs to another user, who would lose it; run migrator as its owner"
    return None


def write(root: Path, changes: Sequence[FileChange]) -> None:
    """Call it on the main thread, the only one that can put off Ctrl-C."""
    targets = [(change, Path(os.path.realpath(root / change.path))) for change in changes]
    with _signals_deferred() as signals, ExitStack() as cleanup:
        staged = []
        for change, target in targets:
            if reason := unwritable(root, change.path):
                raise _failure(change, reason)
            with _blaming(change):
                _check_unchanged(change, target)
                staged.append(_stage(target, change.after or b"", cleanup))
            if signals:
                raise _failure(change, "interrupted")
        for change, target in targets:
            with _blaming(change):
                _check_unchanged(change, target)
        for done, (change, target) in enumerate(targets):
            try:
                if change.after is None:
                    target.unlink()
                else:
                    os.replace(staged[done], target)
            except OSError as error:
                raise _failure(change, _cause(error), _restore(targets[:done], cleanup)) from None


def write_whole(file: Path, data: bytes | None) -> None:
    """For a report, which may go anywhere, also to a device or a pipe."""
    target = Path(os.path.realpath(file))
    if data is None:
        target.unlink()
    elif file.exists() and not file.is_file():
        file.write_bytes(data)
    else:
        with _blaming(FileChange(str(file), None, data)), ExitStack() as cleanup:
            os.replace(_stage(target, data, cleanup), target)


def _stage(target: Path, data: bytes, cleanup: ExitStack) -> Path:
    staged = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}{STAGED_SUFFIX}")
    with staged.open("xb") as file:
        cleanup.callback(_remove, staged)
        if target.exists():
            old, new = target.stat(), staged.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                # Only root may give a file to a group that its owner is not in.
                with suppress(PermissionError):
                    os.chown(staged, old.st_uid, old.st_gid)
            shutil.copystat(target, staged)  # writing then renews the modification time
            if staged.stat().st_gid != old.st_gid:
                staged.chmod(_for_another_group(old.st_mode))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return staged


def _for_another_group(mode: int) -> int:
    """The new group may do what it could before, which is what everyone may."""
    others = mode & stat.S_IRWXO
    return stat.S_IMODE(mode) & ~(stat.S_IRWXG | stat.S_ISGID) | others << 3


def _check_unchanged(change: FileChange, target: Path) -> None:
    if (target.read_bytes() if target.exists() else None) != change.before:
        raise _failure(change, "it changed after it was read; run migrator again")


def _restore(written: Sequence[tuple[FileChange, Path]], cleanup: ExitStack) -> list[str]:
    """Puts back the old files, and gives those for which that failed too."""
    failed = []
    for change, target in written:
        try:
            if change.before is None:
                target.unlink()
            else:
                os.replace(_stage(target, change.before, cleanup), target)
        except OSError:
            failed.append(change.path)
    return failed


def _remove(staged: Path) -> None:
    with suppress(OSError):
        staged.unlink()


@contextmanager
def _blaming(change: FileChange) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _failure(change, _cause(error)) from None


def _cause(error: OSError) -> str:
    return error.strerror or str(error)


def _failure(change: FileChange, cause: str, changed: Sequence[str] = ()) -> WriteError:
    outcome = f"Restore these by hand: {', '.join(changed)}" if changed else "No file was changed."
    return WriteError(f"cannot write {change.path}: {cause}. {outcome}")


@contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Gives the signals received so far, and delivers them on the way out."""
    received: list[int] = []

    def remember(number: int, frame: FrameType | None) -> None:
        received.append(number)

    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    heeded = (each for each in numbers if signal.getsignal(each) not in (signal.SIG_IGN, None))
    handlers = {number: signal.signal(number, remember) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in received:
            signal.raise_signal(pending)
