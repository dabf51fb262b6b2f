"""The exceptions of Ritz. Each is also the built-in one that a caller would expect."""

from typing import Any


class Error(Exception):
    """The base of them all."""


class InvalidArgument(Error, ValueError):
    """The arguments do not describe a problem that Ritz can solve."""


class NotFinite(Error, ValueError):
    """NaN or Inf, in an input or from an operator."""


class FileError(Error, OSError):
    """A file is missing, unreadable or malformed."""


class OutOfMemory(Error, MemoryError):
    """The device is full, or the context's cap is reached."""


class DeviceError(Error, RuntimeError):
    """The device is missing or has faulted, or a function declared capturable could not be recorded."""


class NotConverged(Error, RuntimeError):
    """A solve stopped short of its tolerance. `result` holds its current answer, with the true residuals."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


_BY_STATUS: dict[str, type[Error]] = {
    "invalid-argument": InvalidArgument,
    "not-finite": NotFinite,
    "bad-file": FileError,
    "io-error": FileError,
    "out-of-memory": OutOfMemory,
    "no-device": DeviceError,
    "device-fault": DeviceError,
    "callback-failed": DeviceError,
}


def _error_for(status: str, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)
