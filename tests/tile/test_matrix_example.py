"""examples/mx_matmul."""

import runpy
from pathlib import Path


def test_mx_matmul_agrees_with_numpy(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/mx_matmul/demo.py"), run_name="__main__")
    assert "all 6144 sums agree" in capsys.readouterr().out
