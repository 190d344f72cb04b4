"""What a NumPy user expects: each case runs once on NumPy's arrays and once on a kernel's."""

import ml_dtypes
import numpy as np
import pytest

from ptoref.kernel import Buffer, Kernel, KernelError, KernelFault

RNG = np.random.default_rng(18)


def integers(*shape, dtype=np.float32):
    """Random whole numbers, so small that sums are exact in any order."""
    return RNG.integers(-4, 5, shape).astype(dtype)


def check(function, *values, rtol=0, **options):
    k = Kernel()
    out = k.output(function(*map(k.array, values)))
    found, expected = k.run(backend="python", **options)[out], function(*(each.copy() for each in values))
    assert found.size == expected.size and found.shape[-1] in (1, *expected.shape)
    np.testing.assert_allclose(found.reshape(expected.shape).astype(float), expected.astype(float), rtol=rtol)


VIEWS = [
    "a[1, ::2, 1::3]",
    "a[::-1, 2, ::-1]",
    "a[2, 1, 7:0:-2]",
    "a[:, 1:5:2, ::3]",
    "a[1][1::2, ::-3]",
    "a[1].reshape(6, -1)",
    "a.reshape(-1, 9)[3:9]",
    "a.T.reshape(9, 12)",
    "a.transpose(1, 0, 2) + a[0, 0]",
    "a.view(np.uint32) >> 23",
    "a[0].view(np.uint16)",
    "a.sum(axis=0, keepdims=True)",
    "a.max(axis=1, keepdims=True) - a.min(-1, keepdims=True)",
    "np.sum(a, keepdims=True)",
    "a[0].mean(axis=0, keepdims=True)",
    "(a > 0).sum(axis=2, keepdims=True)",
    "(a[1] > 3).max(axis=1, keepdims=True)",
    "a ** 3 + a[0] ** 0",
    "a.astype(np.int32) ** 2",
    "np.maximum(a, np.float32(1)) * np.arange(9, dtype=np.float32)",
    "np.float32(2) - np.square(a[0])",
    "np.logical_or(np.float32(2) < a, np.logical_not(a))",
    "np.where(a > 0, a, np.mean(a, 1, keepdims=True))",
    "np.reshape(a, (6, 18))",
    "a @ a[0].T",
]


@pytest.mark.parametrize("text", VIEWS)
def test_as_numpy(text):
    check(lambda a: eval(text, {"np": np, "a": a}), integers(3, 4, 9))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_tanh(dtype):
    x = np.array([0, 1e-4, -0.01, 0.3, 0.499, -0.5, 0.7, 3, -50, 6e4, np.inf, np.nan], dtype)
    check(np.tanh, x, rtol=3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("text", ["x ** y", "x ** 1.5", "2 ** y", "x ** -2", "abs(x) ** 0.5"])
def test_powers(text):
    x, y = np.float32([[0, 0, 1, -2, -2, -2, 3.5, 0.1]]), np.float32([[0, 2, 7.5, 3, -2, 0.5, 1.25, -3]])
    with np.errstate(all="ignore"):
        check(lambda x, y: eval(text, {"x": x, "y": y}), x, y, rtol=2e-6)


@pytest.mark.parametrize(
    "text",
    [
        "a.sum(1, keepdims=False)",
        "a.max((0, -1), keepdims=False)",
        "a.mean(axis=None, keepdims=False) + a",
        "np.add.reduce(a, axis=2)",
        "a.min(2)[:, :, None] - a",
        "a.sum(0)[None] + a",
        "a.mean(1)[:, None, 2:5]",
        "a[0].sum(1)[:, None] * a[0].max(0)[None, :]",
        "a[0].sum(0)[:, None] + a[0].T",
        "a[0].sum(1, keepdims=False) + a[0].T",
        "a[0][:, None, :] + a[1]",
        "a[..., None] + a[0, 0]",
        "a[1, None, ::2, None, 3]",
        "a.var(2, keepdims=True) + np.std(a, axis=1, keepdims=True)",
        "np.clip(a, -1, 2) + +a.clip(max=0)",
        "np.transpose(a[0]) + np.amax(a, keepdims=True).ravel() * np.sign(a[0].T)",
        "(a.astype(np.int32) // 3 + 7 // (a.astype(np.int32) | 1) + a.astype(np.int32) // -2)",
        "np.multiply(a, a.size, out=a)",
    ],
)
def test_results_have_numpys_shapes(text):
    k, values = Kernel(), integers(3, 4, 9)
    out = k.output(eval(text, {"np": np, "a": k.array(values)}))
    np.testing.assert_allclose(k.run(backend="python")[out], eval(text, {"np": np, "a": values}), 2e-6, strict=True)


@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "rint", "isinf", "isfinite", "sign"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_functions_at_the_edges(name, dtype):
    sizes = [0, 0.25, 0.5, 1.5, 2.5, 1023.5, 2**23 - 0.5, 2**23 + 1, 2**52 - 0.5, 1e300, np.inf, np.nan]
    with np.errstate(over="ignore"):
        k, x = Kernel(), np.outer([1, -1], sizes).astype(dtype)
    out = k.output(getattr(np, name)(k.array(x)))
    found, expected = k.run(backend="python")[out], getattr(np, name)(x)
    np.testing.assert_array_equal(found, expected, strict=True)
    assert name == "sign" or np.array_equal(np.signbit(found[:, :-1]), np.signbit(expected[:, :-1]))


def test_leading_axes_join_the_rows_of_a_tile():
    values, k = integers(50, 3, 4), Kernel()
    x, out = k.array(values).at[: k.zeros(1, "S64", "n")[0]], k.zeros(values.shape, "FP32")
    out[: x.shape[0]] = x - x.max(2) + np.float32([1, 2, 3, 4])
    result = k.run(inputs={"n": [47]}, backend="python")
    assert np.array_equal(result[out][:47], (values - values.max(2, keepdims=True) + [1, 2, 3, 4])[:47])
    assert not result[out][47:].any() and result.machine.steps < 300


def test_assigning_with_steps():
    def scatter(a):
        a[::2, ::3] = a[1::2, 1::3]
        tile = a[:]
        tile[::-2, 1::4] = 7
        return tile

    check(scatter, integers(4, 9))


def test_arrays_larger_than_a_tile():
    check(lambda a, b: (a * b).sum(1, keepdims=True) + a.max(0, keepdims=True), integers(19, 270), integers(270))


def test_a_narrow_sum_keeps_its_later_terms():
    k = Kernel()
    total = k.output(k.full(600, 1, "BF16").sum(axis=1))
    assert k.run(backend="python")[total].item() == 600


@pytest.mark.parametrize("shape", [(100, 8, 5), (161, 2, 3), (2, 300, 3), (3, 4, 70)])
def test_a_product_of_any_size(shape):
    rows, depth, columns = shape
    check(lambda a, b: a @ b, integers(rows, depth), integers(depth, columns))
    check(lambda a, b: a[:] @ b[:], integers(rows, depth), integers(depth, columns))


def test_a_scaled_product():
    a, b = integers(2, 300, dtype=ml_dtypes.float8_e4m3fn), integers(300, 3, dtype=ml_dtypes.float4_e2m1fn)
    a_scales, b_scales = (2.0 ** RNG.integers(-2, 3, shape) for shape in ((2, 10), (10, 3)))
    k = Kernel()
    scales = (k.array(each.astype(ml_dtypes.float8_e8m0fnu)) for each in (a_scales, b_scales))
    out = k.output(k.matmul(k.array(a), k.array(b), *scales))
    expected = (a.astype(float) * a_scales.repeat(32, 1)[:, :300]) @ (b.astype(float) * b_scales.repeat(32, 0)[:300])
    assert np.array_equal(k.run(backend="python")[out], expected)


def test_an_expression_keeps_the_value_that_it_had():
    def shuffle(a, b, loop):
        early = a + b
        later = early * 2
        a[...] = a * 3
        early += 1
        doubled = b * 2
        for _ in loop(2):
            b += doubled
        b[...] = b.T
        a[...] = a @ b
        return a + early + later

    values = integers(5, 5), integers(5, 5)
    k = Kernel()
    out = k.output(shuffle(*map(k.array, values), k.range))
    assert np.array_equal(k.run(backend="python")[out], shuffle(*values, range))


def test_sizes_that_the_run_chooses():
    values, weights, k = integers(40, 6), integers(6, 3), Kernel()
    x, w, n = k.array(values), k.array(weights), k.zeros(1, "S64", "n")[0]
    out, means, total = k.zeros((40, 3), "FP32"), k.zeros((3, 6), "FP32"), k.output(x.at[:n].T @ x.at[:n])
    for i in k.range(0, n, 16):
        size = k.minimum(16, n - i)
        strip = x[i : k.minimum(i + 16, n)]
        for _ in k.range(2):
            out[i : i + size] += strip @ w[:] + k.full((strip.shape[0], 3), 1)
        means[i // 16] = strip.mean(axis=0)
    program = k.compile()
    for count in 1, 16, 37:
        result, used = program.run(inputs={"n": [count]}, backend="python"), values[:count]
        assert np.array_equal(result[out], np.pad(2 * (used @ weights + 1), ((0, 40 - count), (0, 0))))
        assert np.array_equal(result[means][(count - 1) // 16], used[(count - 1) // 16 * 16 :].mean(0))
        assert np.array_equal(result[total], used.T @ used)
    for count in 0, 41:
        with pytest.raises(KernelFault, match="it must be 1 to 40"):
            program.run(inputs={"n": [count]}, backend="python")


def test_a_size_that_is_constant_once_simplified():
    k = Kernel()
    a, n = k.array(integers(40)), k.scalar(5)
    for c in k.range(0, 768, 128):
        assert a[c // 32 : c // 32 + 4].shape == a[c // 32 : (c + 128) // 32].shape == (1, 4)
    assert "cmp.geu" not in k.compile().assembly  # which would test a bound
    assert a[n // 3 : (n + 12) // 3].shape == a[n * n : n * n + 4].shape == (1, 4)


def test_inputs_last_for_one_run_and_buffers_for_all():
    counts = Buffer(np.zeros((2, 4), np.int32))
    first, second = Kernel(), Kernel()
    big, x = first.array(np.ones((200, 100), np.int32), "big"), first.zeros(4, "S32", "x")
    big[199, 96:] += x[:]
    first.array(counts)[0] += big[199, 96:]
    shared = second.zeros((2, 4), "S32", "shared")
    shared[1] = shared[0] * 2
    program = first.compile()
    results = [program.run(inputs={"x": np.int32([n, 0, 0, 1])}, backend="python") for n in (5, 7)]
    second.run(inputs={"shared": counts}, backend="python")
    assert [each["big"][199, 96] for each in results] == [6, 8]
    assert counts.to_numpy().tolist() == [[14, 2, 2, 4], [28, 4, 4, 8]]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"y": np.zeros(4)}, "no array of this kernel; it has z, x"),
        ({"x": np.zeros(4)}, "is 4 FP64, but the kernel was compiled for 4 FP32"),
        ({"x": np.zeros(4, np.uint32)}, "is 4 U32"),
        ({"x": np.zeros((1, 4), np.float32)}, "is 1x4 FP32"),
        (dict.fromkeys("xz", Buffer(np.zeros(4, np.float32))), "z and x are one buffer"),
    ],
)
def test_an_input_that_does_not_fit(inputs, message):
    k = Kernel()
    k.zeros(4, "FP32", "x")[:] = k.zeros(4, "FP32", "z")[:]
    with pytest.raises(KernelError, match=message):
        k.run(inputs=inputs)


def test_arrays_past_the_devices_and_past_32_bits():
    k = Kernel()
    huge, wide = k.zeros((1 << 20, 1 << 20), "U8"), k.array(np.zeros((7000, 8000), np.uint8), "wide")
    huge[-1, -4:] = 9
    wide[-1, -4:] = huge[k.scalar((1 << 20) - 1), -4:] + 1
    assert k.run(backend="python")[wide][-1, -5:].tolist() == [0, 10, 10, 10, 10]
    with pytest.raises(KernelError, match="at most 256 MiB"):
        k.save("never.elf")
