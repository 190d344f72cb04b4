"""The object that a kernel is written with."""

import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ptoref import isa
from ptoref.extension import Extensions
from ptoref.files import MIB, StrPath
from ptoref.kernel import ir
from ptoref.kernel.arrays import Array
from ptoref.kernel.elements import find_element, pack
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.instructions import call_instruction
from ptoref.kernel.operations import checked_shape, signature
from ptoref.kernel.program import DEFAULT_MAX_STEPS, Program, Result
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.scalars import Counter, Scalar, Unknown, compute, in_new_register, integer
from ptoref.kernel.tiles import TileValue, as_tile, call, combine
from ptoref.numeric.numerics import NumericsLike, load_numerics

MAX_DATA_BYTES = 48 * MIB


class Kernel:
    """Records a program as Python runs. Each tile operation of the catalog is a method: `k.trowmax(x)`.

    `extensions` are folders that add instructions and types. With `check_bounds`, the program tests the subscripts
    that cannot be shown to be in bounds. `numerics` are those that it runs with, as for a Machine.
    """

    def __init__(
        self, *, extensions: Extensions = (), check_bounds: bool = True, numerics: NumericsLike = None
    ) -> None:
        self._recorder = Recorder(isa.load(extensions=extensions), check_bounds)
        self._numerics = load_numerics(numerics, self._recorder.isa)
        self._arrays: dict[str, Array] = {}
        self._last_branch: ir.Branch | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        methods = {} if name.startswith("_") else self._methods()
        operation = methods.get(name.lower())
        if operation is None:
            similar = get_close_matches(name.lower(), methods, 1)
            raise AttributeError(f"there is no operation {name!r}" + "".join(f"; did you mean {n}?" for n in similar))
        if form := self._recorder.isa.forms.get(operation):
            return partial(call_instruction, self._recorder, form)
        method: Any = partial(call, self._recorder, operation)
        method.__signature__ = signature(self._recorder.isa, operation)
        method.__doc__ = f"{name}{method.__signature__}\n\n`ptoref explain {operation}` says what it does."
        return method  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._methods()]

    def _methods(self) -> dict[str, str]:
        """The catalog's name for each."""
        added = (each.name for extension in self._recorder.isa.extensions for each in extension.instructions)
        return {name.lower().replace(".", "_"): name for name in (*self._recorder.isa.tile_operations, *added)}

    def array(self, values: ArrayLike, name: str | None = None, dtype: Any = None) -> Array:
        """A copy of an array, in memory. With `dtype`, its bits are taken as that type's; nothing is converted."""
        values = np.asarray(values)
        own = find_element(self._recorder.isa, values.dtype)
        element = own if dtype is None else find_element(self._recorder.isa, dtype)
        is_bits = values.dtype == element.carrier and not (element.bits < 8 and (values >> element.bits).any())
        is_narrower_float = own.name == "FP32" and element.name in ("TF32", "HF32")
        if own != element and (element.kind == "bool" or not (is_bits or is_narrower_float)):
            raise KernelError(f"an array of {values.dtype} does not hold the bits of {element}; convert it in NumPy")
        array = self.zeros(values.shape, element, name)
        array.data = pack(self._recorder.isa, values, element)
        return array

    def zeros(self, shape: int | Sequence[int], dtype: Any, name: str | None = None) -> Array:
        """An array in memory, as for a result. `name` is its symbol in the program."""
        name = f"array{len(self._arrays)}" if name is None else name
        is_register = name.lower() in self._recorder.isa.registers or re.fullmatch(r"[rR]\d+", name)
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or is_register or name in self._arrays:
            raise KernelError(f"{name!r} cannot name an array: it must be a word that no register or other array has")
        array = Array(self._recorder, name, checked_shape(shape), find_element(self._recorder.isa, dtype), b"")
        if sum(each.nbytes for each in (array, *self._arrays.values())) > MAX_DATA_BYTES:
            raise KernelError(f"with {array!r}, the arrays would pass the limit of {MAX_DATA_BYTES // MIB} MiB")
        self._arrays[name] = array
        return array

    def output(self, tile: TileValue, name: str | None = None) -> Array:
        """Stores a tile in a new array of its own shape."""
        array = self.zeros(self._tile(tile).type.shape, tile.type.element, name)
        array[:] = tile
        return array

    def watch(self, tile: TileValue, name: str) -> None:
        """Keeps a copy of the tile, in the result's `watched[name]`, each time that the run comes here."""
        block = ir.store(self._tile(tile), 0, 0, here())
        block.watch = name
        self._recorder.add(block)

    def full(self, shape: int | Sequence[int], value: Any, dtype: Any = "FP32") -> TileValue:
        """A tile of one value."""
        tile: TileValue = call(self._recorder, "TEXPANDS", value, shape=shape, dtype=dtype)
        return tile

    def scalar(self, value: Scalar | int = 0) -> Scalar:
        """An integer in a register of its own, which loops and branches can change."""
        return in_new_register(self._recorder, value)

    def maximum(self, left: Any, right: Any) -> Any:
        return self._extremum("MAX", left, right)

    def minimum(self, left: Any, right: Any) -> Any:
        return self._extremum("MIN", left, right)

    def where(self, mask: TileValue, chosen: Any, other: Any) -> Any:
        """TSEL or TSELS, with broadcasting. At least one of the choices is a tile."""
        typed = self._tile(chosen if isinstance(chosen, TileValue) else other).type
        types = [self._tile(mask).type, *(each.type for each in (chosen, other) if isinstance(each, TileValue))]
        kind = ir.TileType(typed.element, max(each.rows for each in types), max(each.columns for each in types))
        mask = as_tile(self._recorder, mask, kind._replace(element=mask.type.element))
        chosen = as_tile(self._recorder, chosen, kind)
        if isinstance(other, TileValue) or kind.element.kind == "bool":
            return call(self._recorder, "TSEL", mask, chosen, as_tile(self._recorder, other, kind))
        return call(self._recorder, "TSELS", mask, chosen, other)

    def range(self, start: Scalar | int, stop: Scalar | int | None = None, step: int = 1) -> Iterator[Scalar]:
        """A loop in the program. Python's own `range` unrolls."""
        recorder = self._recorder
        if stop is None:
            start, stop = 0, start
        if isinstance(step, Value) or integer(recorder, step) == 0:
            raise KernelError("the step must be a number other than zero, known before the run")
        first, end = integer(recorder, start), integer(recorder, stop)
        values = builtins.range(first, end, step) if isinstance(first, int) and isinstance(end, int) else None
        limit = self.scalar(stop) if isinstance(stop, Scalar) else stop  # The body may change `stop`.
        register = compute(recorder, "c.movr {0}", first)

        with self.loop():
            counter = Counter(recorder, register, terms={Unknown(values): 1})
            if not values:
                self.break_if(counter >= limit if step > 0 else counter <= limit)
            yield counter
            recorder.add(ir.Compute("add {0}, {1}", (register, int(step)), register, here()))
            if values:
                self.break_if(counter >= limit if step > 0 else counter <= limit)

    @contextmanager
    def loop(self) -> Iterator[None]:
        """Repeats its body until a `break_if`."""
        loop = ir.Loop(here())
        self._recorder.add(loop)
        with self._recorder.inside(loop.body, is_loop=True):
            yield

    def break_if(self, condition: Scalar | bool) -> None:
        """Leaves the innermost `range` or `loop` if the condition is not zero."""
        if not self._recorder.loops:
            raise KernelError("break_if() is outside any k.range() or k.loop()")
        self._recorder.add(ir.Branch(integer(self._recorder, condition), here(), [ir.Break(here())]))

    @contextmanager
    def when(self, condition: Scalar | bool) -> Iterator[None]:
        """Runs its body if the condition is not zero."""
        branch = ir.Branch(integer(self._recorder, condition), here())
        self._recorder.add(branch)
        with self._recorder.inside(branch.body, is_loop=False):
            yield
        self._last_branch = branch

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        branch = self._last_branch
        if branch is None or self._recorder.open[-1][-1:] != [branch]:
            raise KernelError("otherwise() must come straight after the body of a when()")
        with self._recorder.inside(branch.otherwise, is_loop=False):
            yield
        self._last_branch = None

    def compile(self, base: int = 0) -> Program:
        """The program so far, with its code at `base` and its arrays after that."""
        return Program(self._recorder.isa, self._recorder.finished(), list(self._arrays.values()), base, self._numerics)

    def run(
        self, *, backend: str = "auto", max_steps: int = DEFAULT_MAX_STEPS, numerics: NumericsLike = None
    ) -> Result:
        return self.compile().run(backend=backend, max_steps=max_steps, numerics=numerics)

    def save(self, path: StrPath) -> None:
        self.compile().save(path)

    def _tile(self, value: Any) -> ir.Tile:
        if not isinstance(value, TileValue):
            raise KernelError(f"a tile is needed here, not {value!r}")
        return value.read(self._recorder)

    def _extremum(self, stem: str, left: Any, right: Any) -> Any:
        recorder = self._recorder
        if isinstance(left, TileValue) or isinstance(right, TileValue):
            return combine(recorder, stem, left, right)
        operands = integer(recorder, left), integer(recorder, right)
        return Scalar(recorder, compute(recorder, stem.lower() + " {0}, {1}", *operands))
