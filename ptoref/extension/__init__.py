"""Folders of ASL and JSON that add to the instruction set. docs/extending.md describes them."""

from ptoref.extension.model import AddedFormat, AddedInstruction, AddedOperation, Extension
from ptoref.extension.reader import RELEASE, Extensions, read_extensions

__all__ = ["RELEASE", "AddedFormat", "AddedInstruction", "AddedOperation", "Extension", "Extensions", "read_extensions"]
