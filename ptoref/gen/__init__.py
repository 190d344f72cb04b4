"""Seeded random programs. The catalogs say what to propose, and the reference machine says what is legal."""

from ptoref.coverage import Coverage
from ptoref.gen.generator import generate
from ptoref.gen.options import Options
from ptoref.gen.program import Program

__all__ = ["Coverage", "Options", "Program", "generate"]
