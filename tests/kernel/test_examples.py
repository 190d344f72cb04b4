"""The kernels of examples/kernels, and the source lines that the tools show for a kernel."""

import runpy

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

from ptoref.kernel import Kernel
from tests.cli.user import ROOT, ptoref

EXAMPLES = ROOT / "examples" / "kernels"


@pytest.mark.parametrize("name", ["flash_attention.py", "topk.py"])
def test_an_example_is_short(name):
    assert len((EXAMPLES / name).read_text().splitlines()) < 60


def test_top_k(capsys):
    runpy.run_path(str(EXAMPLES / "topk.py"), run_name="__main__")
    assert "all 32 agree with NumPy" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["convolution.py", "four_pes.py"])
def test_an_example_that_checks_itself(name, capsys):
    runpy.run_path(str(EXAMPLES / name))
    assert "agree with NumPy" in capsys.readouterr().out


def test_flash_attention():
    example = runpy.run_path(str(EXAMPLES / "flash_attention.py"))
    inputs = np.random.default_rng(2).standard_normal((3, 1, 64, 4)).astype(float8_e4m3fn)
    out = example["flash_attention"](*inputs).run(backend="python")["out"]
    q, keys, v = inputs.astype(np.float64)
    # Rounding to E4M3 changes a weight by at most one part in 16 or, if it is subnormal, by 2**-10.
    bound = example["attention"](q, keys, abs(v)) / 16 + abs(v).sum(axis=1) / 1024
    assert (abs(out - example["attention"](q, keys, v)) <= bound).all()


@pytest.mark.slow
def test_flash_attention_as_a_script(capsys):
    runpy.run_path(str(EXAMPLES / "flash_attention.py"), run_name="__main__")  # It exits if its error is too large.
    assert "the relative error against NumPy" in capsys.readouterr().out


def test_the_tools_name_the_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "x = a[:]\nfor i in k.range(3):\n    b[:] = x.astype('BF16')\nx << x\nx + 1\n"
    (tmp_path / "mine.py").write_text(source)
    k = Kernel()
    names = {"k": k, "a": k.array(np.float32([[1, 2, 3]] * 2)), "b": k.zeros((2, 3), "BF16", "b")}
    exec(compile(source, str(tmp_path / "mine.py"), "exec"), names)
    k.save("k.elf")
    lines = ptoref("run k.elf --backend python --stats --dump b=b.npy", 1).stdout.splitlines()
    assert lines[0].startswith("TileLegality fault") and lines[1] == "  mine.py:4: x << x"
    assert next(line for line in lines if "mine.py:3" in line).split()[1:4] == ["6", "0", "36"]
    shown = ptoref("step k.elf --backend python", stdin="where\ncontinue\n").stdout
    assert shown.endswith("   mine.py:4: x << x\n")
    assert np.load("b.npy").view(bfloat16).tolist() == [[1, 2, 3]] * 2
