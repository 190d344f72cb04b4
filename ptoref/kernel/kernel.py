"""The object that a kernel is written with."""

import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ptoref import isa
from ptoref.extension import Extensions
from ptoref.files import StrPath
from ptoref.kernel import ir, library
from ptoref.kernel.arrays import Array
from ptoref.kernel.assembly import READ_PE_NUMBER
from ptoref.kernel.elements import element_of, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.expressions import elementwise
from ptoref.kernel.indexing import checked_step
from ptoref.kernel.instructions import call_instruction
from ptoref.kernel.placement import Inputs
from ptoref.kernel.products import product
from ptoref.kernel.program import DEFAULT_MAX_STEPS, Program, Result
from ptoref.kernel.recorder import Library, Recorder
from ptoref.kernel.rules import rules_for
from ptoref.kernel.scalars import ReadOnlyScalar, Scalar, binary, compute, in_new_register, integer, require
from ptoref.kernel.shared import SharedTile
from ptoref.kernel.signatures import signature
from ptoref.kernel.sizes import checked_shape
from ptoref.kernel.storage import Buffer, Storage, pages_of
from ptoref.kernel.tensor import Tensor
from ptoref.kernel.terms import Unknown, counter_terms
from ptoref.kernel.tiles import TileValue, call
from ptoref.numeric.numerics import NumericsLike, load_numerics

_ELEMENTWISE_GROUPS = ("elementwise-tile-tile", "tile-scalar-and-immediate")
_PES = range(len(ir.ALL_PES))


class Kernel:
    """Records a program as Python runs. Each tile operation of the catalog is a method: `k.trowmax(x)`.

    `extensions` are folders that add instructions and types. With `check_bounds`, the program tests the subscripts
    that cannot be shown to be in bounds. `numerics` are those that it runs with, as for a Machine. With `pes=4`
    each PE runs the kernel in a stream of its own.
    """

    def __init__(
        self, *, extensions: Extensions = (), check_bounds: bool = True, numerics: NumericsLike = None, pes: int = 1
    ) -> None:
        if pes not in (1, len(_PES)):
            raise KernelError(f"pes is {pes!r}; it must be 1 or {len(_PES)}")
        tables = isa.load(extensions=extensions)
        rules = rules_for(tables, load_numerics(numerics, tables), pes)
        self._recorder = Recorder(rules, cast(Library, library), check_bounds)
        self._named = 0
        self._last_branch: ir.Branch | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        methods = {} if name.startswith("_") else self._methods()
        operation = methods.get(name.lower())
        if operation is None:
            similar = get_close_matches(name.lower(), methods, 1)
            raise AttributeError(f"there is no operation {name!r}" + "".join(f"; did you mean {n}?" for n in similar))
        if form := self._recorder.isa.forms.get(operation):
            return partial(call_instruction, self._recorder, form)
        method: Any = partial(self._call, operation)
        method.__signature__ = signature(self._recorder.isa, operation)
        method.__doc__ = f"{name}{method.__signature__}\n\n`ptoref explain {operation}` says what it does."
        return method  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._methods()]

    def _methods(self) -> dict[str, str]:
        """The name in the catalog of each operation and added instruction, by the name of its method."""
        added = (each.name for extension in self._recorder.isa.extensions for each in extension.instructions)
        return {name.lower().replace(".", "_"): name for name in (*self._recorder.isa.tile_operations, *added)}

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        def on_tiles(recorder: Recorder, *tiles: Any) -> Any:
            return call(recorder, name, *tiles, **keywords)

        if self._recorder.isa.tile_operations[name].group in _ELEMENTWISE_GROUPS:
            return elementwise(self._recorder, on_tiles, *arguments)
        return on_tiles(self._recorder, *arguments)

    def array(self, values: ArrayLike | Buffer, name: str | None = None, dtype: Any = None) -> Array:
        """A copy of an array, in memory, or a buffer itself. With `dtype`, its bits are taken as that type's."""
        if isinstance(values, Tensor):
            raise KernelError(f"{values!r} is in a kernel already; a Buffer can be given to several")
        if isinstance(values, Buffer):
            if dtype is not None:
                raise KernelError(f"{values!r} has its type; .view() takes an array's bits as another's")
            array = self.zeros(values.shape, values.element, name)
            array.storage.content = values
            return array
        values = np.asarray(values)
        array = self.zeros(values.shape, element_of(self._recorder.isa, values, dtype), name)
        array.storage.content = pages_of(self._recorder.isa, values, array.element)
        return array

    def zeros(self, shape: int | Sequence[int], dtype: Any, name: str | None = None) -> Array:
        """An array in memory, as for a result or an input. `name` is its symbol in the program."""
        recorder = self._recorder
        name = f"array{self._named}" if name is None else name
        is_register = name.lower() in recorder.isa.registers or re.fullmatch(r"[rR]\d+", name)
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or is_register or name in recorder.storages:
            raise KernelError(f"{name!r} cannot name an array: it must be a word that no register or other array has")
        storage = Storage(name, checked_shape(shape), find_element(recorder.isa, dtype))
        if sum(each.nbytes for each in (storage, *recorder.storages.values())) >> 63:
            raise KernelError(f"with {name}, the arrays would not fit in the machine's memory")
        recorder.storages[name] = storage
        self._named += 1
        return Array(recorder, storage)

    def output(self, tile: Tensor, name: str | None = None) -> Array:
        """Stores a tile or an expression in a new array of its own shape. A ragged axis gets all its room."""
        if not isinstance(tile, Tensor):
            raise KernelError(f"a tile is needed here, not {tile!r}")
        array = self.zeros(tuple(map(int, tile.sizes)), tile.element, name)
        array._with(tile.sizes, array.strides)._assign(tile)
        return array

    def shared(self, value: Tensor, layout: str = ir.ROW_MAJOR) -> SharedTile:
        """Publishes a tile, or loads an array, in a shared tile of its own."""
        return SharedTile(self._recorder, value, layout)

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
        return self._extremum("maximum", left, right)

    def minimum(self, left: Any, right: Any) -> Any:
        return self._extremum("minimum", left, right)

    def where(self, mask: Tensor, chosen: Any, other: Any) -> Any:
        """TSEL or TSELS, with broadcasting. At least one of the choices is a tile or an array."""
        return library.function(self._recorder, "where", mask, chosen, other)

    def tanh(self, x: Tensor) -> Any:
        return np.tanh(x)

    def matmul(self, left: Tensor, right: Tensor, left_scales: Any = None, right_scales: Any = None) -> Any:
        """As `@`, but a factor may have MX scales."""
        return product(self._recorder, left, right, left_scales, right_scales)

    @property
    def pe(self) -> Scalar:
        """The number of the PE that runs this."""
        recorder, register = self._recorder, ir.Register()
        if recorder.streams == 1:
            raise KernelError("one stream drives all four PEs; Kernel(pes=4) gives each its own, and k.pes() unrolls")
        recorder.add(ir.Compute(READ_PE_NUMBER, (), register, here(), is_system=True))
        return ReadOnlyScalar(recorder, register, terms={Unknown(READ_PE_NUMBER, _PES): 1})

    def barrier(self) -> None:
        """Each PE waits here for the other three."""
        self.gmov(self.full(1, 0, "U8"), 0)

    @contextmanager
    def on_pes(self, *numbers: int) -> Iterator[None]:
        """Only these PEs take part in the tile operations of its body."""
        recorder, mask = self._recorder, "".join("01"[pe in numbers] for pe in _PES)
        if recorder.streams > 1:
            raise KernelError("each PE has its own stream here, so choose one with `with k.when(k.pe == ...)`")
        masks = [each for each in recorder.isa.spellings["PE_mask"].values() if "1" in each]
        if mask not in masks or not set(numbers) <= set(_PES):
            choices = ", ".join(str([pe for pe in _PES if each[pe] == "1"]) for each in masks)
            raise KernelError(f"the ISA has no mask for the PEs {list(numbers)}; it has {choices}")
        outer, recorder.mask = recorder.mask, mask
        try:
            yield
        finally:
            recorder.mask = outer

    def pes(self) -> Iterator[int]:
        """Unrolls its body for the PEs 0 to 3, each under its own mask."""
        for pe in _PES:
            with self.on_pes(pe):
                yield pe

    def range(self, start: Scalar | int, stop: Scalar | int | None = None, step: int = 1) -> Iterator[Scalar]:
        """A loop in the program. Python's own `range` unrolls."""
        recorder = self._recorder
        if stop is None:
            start, stop = 0, start
        step = checked_step(recorder, step)
        first, end = integer(recorder, start), integer(recorder, stop)
        values = builtins.range(first, end, step) if isinstance(first, int) and isinstance(end, int) else None
        limit = self.scalar(stop) if isinstance(stop, Scalar) else stop  # The body may change `stop`.
        register = compute(recorder, "c.movr {0}", first)

        with self.loop():
            counter = ReadOnlyScalar(recorder, register, terms=counter_terms(first, step, values))
            if not values:
                self.break_if(counter >= limit if step > 0 else counter <= limit)
            yield counter
            recorder.add(ir.Compute("add {0}, {1}", (register, step), register, here()))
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
        recorder = self._recorder
        body = recorder.finished()
        with recorder.recording_apart() as ending:
            if recorder.streams > 1:
                self._gather_pes()
        storages = list(recorder.storages.values())
        return Program(recorder.rules, [*body, *ending], storages, base)

    def _gather_pes(self) -> None:
        """Makes the PEs wait for each other at the end, since the first to reach the finisher ends them all.

        The tile has another shape than a barrier's, so a PE that is still at a barrier makes this block fault.
        """
        peer = self.gmov(self.full(3, self.pe, "U16"), 1)[0, 0]
        require(self._recorder, (peer == 1).read(self._recorder), "this kernel must be run with --pes 4")

    def run(
        self,
        *,
        inputs: Inputs | None = None,
        backend: str = "auto",
        max_steps: int = DEFAULT_MAX_STEPS,
        numerics: NumericsLike = None,
        trace: StrPath | None = None,
        schedule: int | None = None,
    ) -> Result:
        return self.compile().run(
            inputs=inputs, backend=backend, max_steps=max_steps, numerics=numerics, trace=trace, schedule=schedule
        )

    def save(self, path: StrPath, inputs: Inputs | None = None) -> None:
        self.compile().save(path, inputs)

    def _tile(self, value: Any) -> ir.Tile:
        if not isinstance(value, TileValue):
            raise KernelError(f"a tile is needed here, not {value!r}")
        return value.read(self._recorder)

    def _extremum(self, name: str, left: Any, right: Any) -> Any:
        if isinstance(left, Tensor) or isinstance(right, Tensor):
            return getattr(np, name)(left, right)
        return binary(self._recorder, name[:3], left, right)
