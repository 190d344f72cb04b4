"""Folders of ASL and JSON that add to the instruction set, or change it. docs/extending.md describes them."""

from ptoref.extension.model import AddedFormat, AddedInstruction, AddedOperation, Extension
from ptoref.extension.reader import Extensions, read_extensions

__all__ = ["AddedFormat", "AddedInstruction", "AddedOperation", "Extension", "Extensions", "read_extensions"]
