"""The errors that a user can act on. Each message is one line that names the cause."""


class FirsthandError(Exception):
    """Base of every error that firsthand raises on purpose."""


class InputError(FirsthandError):
    """A video, image or label file cannot be read."""


class IncompleteError(InputError):
    """Some inputs failed or were read only in part. All that could be read is in the memory."""


class ModelError(FirsthandError):
    """The backbone or the heads cannot be found or loaded."""


class MemoryFileError(FirsthandError):
    """A memory file cannot be opened or written."""


class OutputError(FirsthandError):
    """An export or another result cannot be saved."""


class SettingError(FirsthandError, ValueError):
    """A call was given a value that it does not accept."""
