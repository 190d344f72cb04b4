"""An operation with a new shape rule needs only ASL and JSON, in an extension or in the tree itself."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ptoref import Machine
from ptoref.kernel import Kernel, KernelError
from tests.cli.user import ROOT, ptoref

NEW_SHAPES = Path(__file__).with_name("new_shapes")
COLUMN, MATRIX = np.int32([[2], [-3], [5]]), np.arange(10, dtype=np.int32).reshape(2, 5)
BYTES = np.arange(200, 218, dtype=np.uint8).reshape(2, 9)


def use_from_a_kernel(extensions):
    k = Kernel(extensions=extensions)
    product = k.output(k.tkron(k.array(COLUMN)[:], k.array(MATRIX)[:]) + 1)
    sums = k.output(k.tpairsum(k.array(BYTES)[:]) + 1)
    result = k.run(backend="python")
    assert np.array_equal(result[product], np.kron(COLUMN, MATRIX) + 1)
    assert np.array_equal(result[sums], np.add.reduceat(BYTES, range(0, 9, 2), axis=1, dtype=np.uint32) + 1)
    assert result[sums].dtype == np.uint32


def generate_and_check(extensions):
    options = " ".join(f"--extension {each}" for each in extensions)
    ptoref(f"gen --seed 1 --only TKRON,TPAIRSUM --length 16 --max-elements 128 --loops 0 -o out {options}")
    machine = Machine(extensions=extensions, backend="python")
    machine.load("out/seed1-0000.bin")
    steps = list(iter(machine.step, None))
    for name in "TKRON", "TPAIRSUM":
        tests = [step for step in steps if step.operation == name]
        assert any(step.tiles[0].to_numpy().shape not in {t.to_numpy().shape for t in step.sources} for step in tests)
    ptoref(f"check out/seed1-0000.bin out/seed1-0000.jsonl {options}")

    records = [json.loads(line) for line in Path("out/seed1-0000.jsonl").read_text().splitlines()]
    tile = records[[step.operation for step in steps].index("TKRON")]["tiles"][0]
    tile["data"] = f"{int(tile['data'][0], 16) ^ 1:x}{tile['data'][1:]}"
    Path("wrong.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    assert "TKRON" in ptoref(f"check out/seed1-0000.bin wrong.jsonl {options}", status=1).output


def test_in_an_extension(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_from_a_kernel([NEW_SHAPES])
    generate_and_check([NEW_SHAPES])


def test_in_the_tree(tmp_path):
    for folder in "ptoref", "asl", "catalogs", "encodings", "targets":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(NEW_SHAPES / "operations.asl", tmp_path / "asl" / "tile")
    files = [
        "catalogs/0.58.3/tile-operations.json",
        "encodings/0.58.3/commands.json",
        "encodings/0.58.3/spellings.json",
    ]
    operations, commands, spellings = tables = [json.loads((ROOT / each).read_text()) for each in files]
    for name, function, sources in ("TKRON", 30, 2), ("TPAIRSUM", 31, 1):
        operands = {"destination0": "destination"} | {f"source{n}": f"source-{n}" for n in range(sources)}
        operations[name] = operations["TDIV"] | {"mode": 3, "function": function, "operands": operands}
        commands["BSTART.TEPL"]["constraints"]["Mode,Function"] += f", {96 + function}"
        spellings["special_function"][str(96 + function)] = name
    for file, table in zip(files, tables, strict=True):
        (tmp_path / file).write_text(json.dumps(table))

    script = f"import {__name__} as test; test.use_from_a_kernel([]); test.generate_and_check([])"
    settings = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_kernel_is_told_why_the_rule_refuses():
    k = Kernel(extensions=[NEW_SHAPES])
    with pytest.raises(KernelError, match="tkron cannot take 2x5 S32 and 2x5 S32: its first source must be one column"):
        k.tkron(k.array(MATRIX)[:], k.array(MATRIX)[:])


def test_a_ragged_size_passes_through_a_rule_but_is_not_computed_with():
    k = Kernel(extensions=[NEW_SHAPES])
    values, size = k.array(BYTES), k.array(np.int32([1]))[0]
    sums = k.output(k.tpairsum(values[0 : k.minimum(size, 2), :4]))
    assert k.run(backend="python")[sums].tolist() == [[401, 405], [0, 0]]
    with pytest.raises(KernelError, match="the columns that tpairsum gives would have to be computed"):
        k.tpairsum(values[:, 0 : k.minimum(size, 6)])
