"""Wraps a hand-written Numba function as a routine, giving it the types that its author would expect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ptoref.asl.native.builder import Builder
from ptoref.asl.native.layout import BUFFER_BITS, Leaf, UnsupportedError, leaves, leaves_of, parts
from ptoref.asl.native.llvm_values import literal
from ptoref.asl.native.routine import Parameter, Routine, Signature
from ptoref.asl.native.values import INT64_MAX, WORD
from ptoref.asl.numba.native import Native
from ptoref.asl.semantics import ir, types


def adapter(function: ir.Function, native: Native, globals_: Mapping[str, ir.Global]) -> Routine:
    builder = Builder(f"{function.symbol}_native")
    parameters: list[Parameter] = []
    head = ["from {} import {} as native".format(*native.path.split(":"))]
    arguments = []
    for variable in function.parameters:
        nodes = [builder.variable_for(variable.name, _plain(leaf, function)) for leaf in leaves_of(variable)]
        parameters += [Parameter(node, variable, at) for at, node in enumerate(nodes)]
        arguments.append(_argument(variable.type, (node.detail for node in nodes), head))
    for name in native.globals:
        owner = globals_.get(name)
        if not owner or (types.is_aggregate(owner.type) and not owner.buffer):
            raise UnsupportedError(f"call {native.path}: {name} is neither a scalar global nor a buffer")
        (leaf,) = leaves_of(owner)
        if owner.buffer:
            pointer = builder.variable(name, *leaf.limits, storage=BUFFER_BITS[owner.buffer])
            arguments += [pointer.detail, f"word({leaf.length})"]
        else:
            pointer = builder.variable(name, *_plain(leaf, function).limits, storage=leaf.reference_width)
            arguments.append(pointer.detail)
        parameters.append(Parameter(pointer, owner, is_reference=not owner.buffer))

    returned = [builder.variable_for("result", _plain(leaf, function)) for leaf in leaves(function.result)]
    results = list(_results(function.result, "present(result)" if native.partial else "result"))
    lines = [f"result = native({', '.join(arguments)})"]
    if native.partial:
        lines += ["if result is None:", "    _results[0] = 0", "    return"]
        returned.insert(0, builder.variable("done", 0, 1))
        results.insert(0, "1")
    lines += (f"_results[{at}] = {result}" for at, result in enumerate(results))
    nodes = [each.node for each in parameters]
    kinds = "".join(f", CPointer(int{node.storage})" if node.storage else ", int64" for node in nodes)
    head.append(f'@numba.cfunc("void(CPointer(int64){kinds})", error_model="numpy")')
    head.append(f"def {builder.symbol}(_results, {', '.join(node.detail for node in nodes)}):")
    source = "\n".join([*head, *(f"    {line}" for line in lines)])
    references = frozenset(at for at, each in enumerate(parameters) if each.is_reference)
    signature = Signature(builder.symbol, tuple(nodes), tuple(returned), references, native.path)
    return Routine(signature._replace(uses_state=True, writes=native.globals), parameters, source=source)


def _plain(leaf: Leaf, function: ir.Function) -> Leaf:
    if leaf.length is not None or leaf.width > WORD or isinstance(leaf.type, types.String):
        raise UnsupportedError(f"pass arrays, strings or more than 64 bits to or from the native {function.name}")
    return leaf


def _argument(type_: types.Type, names: Iterator[str], head: list[str]) -> str:
    if types.is_aggregate(type_):
        items = "".join(f"{_argument(part, names, head)}, " for _, part in parts(type_))
        if not isinstance(type_, types.Record):
            return f"({items})"
        head.append(f'{type_.origin}_type = record("{type_.origin}", "{" ".join(n for n, _ in type_.fields)}")')
        return f"{type_.origin}_type({items})"
    if isinstance(type_, types.Boolean):
        return f"{next(names)} != 0"
    is_unsigned = isinstance(type_, types.Bits) or leaves(type_)[0].limits[1] > INT64_MAX
    return f"numba.uint64({next(names)})" if is_unsigned else next(names)


def _results(type_: types.Type, code: str) -> Iterator[str]:
    if types.is_aggregate(type_):
        for position, (_, part) in enumerate(parts(type_)):
            yield from _results(part, f"{code}[{position}]")
    elif isinstance(type_, types.Bits):
        yield f"word({code}) & {literal(leaves(type_)[0].limits[1])}"
    else:
        yield f"word({code})"
