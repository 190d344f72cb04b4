"""Quantizes two matrices to MX FP8, multiplies them with mx_matmul.s, and compares the result with NumPy's."""

import sys
from pathlib import Path

import ml_dtypes
import numpy as np

import ptoref

M, N, K = 64, 96, 256
A, A_SCALES, B, B_SCALES, D = range(0x10000, 0x60000, 0x10000)
SOURCE = Path(__file__).with_name("mx_matmul.s")


def quantize(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """E4M3 elements and E8M0 scales. Each scale brings the greatest of 32 elements in a row to between 128 and 256."""
    _, exponents = np.frexp(abs(x).reshape(len(x), -1, 32).max(axis=2))
    scales = np.ldexp(1.0, exponents - 8)
    return (x / scales.repeat(32, axis=1)).astype(ml_dtypes.float8_e4m3fn), scales.astype(ml_dtypes.float8_e8m0fnu)


def dequantize(elements: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return elements.astype(np.float32) * scales.astype(np.float32).repeat(32, axis=1)


def ordered_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Adds in ascending k, as the ISA does and `a @ b` does not. These products are exact, so each step rounds once."""
    sums = np.zeros((len(a), b.shape[1]), np.float32)
    for column, row in zip(a.T, b, strict=True):
        sums += np.outer(column, row)
    return sums


def main() -> None:
    rng = np.random.default_rng(1)
    x, y = (rng.standard_normal(shape) * rng.lognormal(sigma=2, size=shape) for shape in ((M, K), (K, N)))
    (a, a_scales), (b, b_scales) = quantize(x), quantize(y.T)

    machine = ptoref.Machine(backend="numba")
    for address, array in (A, a), (A_SCALES, a_scales), (B, b.T), (B_SCALES, b_scales.T):
        machine.memory.write(address, array.tobytes())
    machine.load(ptoref.assemble(SOURCE.read_text(encoding="utf-8")))
    result = machine.run()
    if result.fault:
        sys.exit(result.fault.message)

    d = np.frombuffer(machine.memory.read(D, 4 * M * N), np.float32).reshape(M, N)
    if d.tobytes() != ordered_product(dequantize(a, a_scales), dequantize(b, b_scales).T).tobytes():
        sys.exit("the result differs from NumPy's")
    print(f"{M}x{K} by {K}x{N} in {result.steps} steps: all {d.size} sums agree with NumPy, bit for bit")
    print(f"quantizing to FP8 cost a relative error of {np.linalg.norm(d - x @ y) / np.linalg.norm(x @ y):.1%}")


if __name__ == "__main__":
    main()
