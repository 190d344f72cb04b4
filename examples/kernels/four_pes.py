"""A product of 128 rows: each PE multiplies 32 of them by a factor that all four share."""

import numpy as np

from ptoref.kernel import Kernel

rng = np.random.default_rng(1)
left, right = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((128, 16), (16, 16)))

k = Kernel(pes=4)
a, b, c = k.array(left), k.shared(k.array(right)), k.zeros((128, 16), "FP32")
rows = slice(32 * k.pe, 32 * k.pe + 32)
c[rows] = a[rows] @ b

if not np.array_equal(k.run()[c], np.float32(left) @ np.float32(right)):
    raise SystemExit("NumPy has another result")
print("all 128 rows agree with NumPy")
