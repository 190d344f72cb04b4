"""The standard output, which the program's UART shares with our own lines."""

import click


class Console:
    def __init__(self) -> None:
        self._is_mid_line = False

    def print_guest(self, data: bytes) -> None:
        click.echo(data, nl=False)
        self._is_mid_line = not data.endswith(b"\n")

    def say(self, text: str) -> None:
        click.echo("\n" * self._is_mid_line + text)
        self._is_mid_line = False
