"""A 3x3 convolution with a stride of 2, in two ways. The image is height x width x channels."""

import numpy as np

from ptoref.kernel import FeatureMap, Kernel

rng = np.random.default_rng(1)
image, filters = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((9, 9, 4), (3, 3, 4, 8)))

k = Kernel()
x, w = k.array(image), k.array(filters)

# With slices: one product for each tap of the filter.
k.output(sum(x[i : i + 7 : 2, j : j + 7 : 2] @ w[i, j] for i in range(3) for j in range(3)), "sliced")

# With TIMG2COL: a row for each position of the filter, and then one product.
sweep = FeatureMap(shape=(1, 1, 9, 9, 4), filter=(3, 3), stride=(2, 2))
patches = k.timg2col(x.reshape(-1, 4)[:], feature_map=sweep, shape=(16, 36))
k.output(patches @ w.reshape(36, 8)[:], "unrolled")

result = k.run()
windows = np.lib.stride_tricks.sliding_window_view(np.float32(image), (3, 3), axis=(0, 1))[::2, ::2]
expected = np.einsum("yxcij,ijco->yxo", windows, filters)
if not all(np.array_equal(result[name].reshape(expected.shape), expected) for name in ("sliced", "unrolled")):
    raise SystemExit("NumPy has another result")
print("both agree with NumPy")
