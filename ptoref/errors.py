"""The errors that users see. The command line prints each as one message and exits with status 2."""


class PtorefError(Exception):
    """Something that stops ptoref itself, as opposed to a fault of the program under test."""


class InputError(PtorefError, ValueError):
    """An input that cannot be used. The message names the file, the place and the cause."""


class NotModelledError(PtorefError):
    """The program needs something that ptoref does not model."""
