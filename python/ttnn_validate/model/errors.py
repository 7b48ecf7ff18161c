"""The errors that users see as one line, never as a traceback. Each stage has its own."""


class ValidationError(Exception):
    """No verdict could be reached. A graph that fails is a `Report`, not this."""


class InputError(ValidationError):
    """A file cannot be read as what it should be."""

    def __init__(self, cause: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        """As it was given, which may be as `Prose`."""
        self.line = line
        self.column = column


class ParseError(InputError):
    """The text is not well-formed MLIR."""


class TranslationError(InputError):
    """The module is MLIR, but not a graph that can be run."""


class BinaryError(InputError):
    """A flatbuffer is damaged, or from a newer format."""


class DeviceError(ValidationError):
    """TT-NN or its device could not be started."""


class UsageError(ValidationError):
    """The options contradict each other or the input."""
