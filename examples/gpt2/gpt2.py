"""GPT-2 with every layer on the machine. It continues a text, and says how far each format is from FP32."""

import argparse
import gc
import json
from collections.abc import Callable
from pathlib import Path

import ml_dtypes
import numpy as np

from ptoref.errors import PtorefError
from ptoref.kernel import Buffer, Kernel

FORMATS = {"bf16": ml_dtypes.bfloat16, "mxfp8": ml_dtypes.float8_e4m3fn, "mxfp4": ml_dtypes.float4_e2m1fn}
PARTS = ("ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj")
MX_BLOCK = 32  # elements that share a scale
Weights = Callable[[str], np.ndarray]


def load(source: str):
    """The configuration, a function that reads one tensor, and the tokenizer, from a folder or the Hugging Face Hub."""
    from huggingface_hub import snapshot_download
    from safetensors import safe_open
    from tokenizers import Tokenizer

    files = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = Path(source if Path(source).is_dir() else snapshot_download(source, allow_patterns=files))
    if missing := [name for name in files if not (folder / name).is_file()]:
        raise FileNotFoundError(f"{folder} lacks {' and '.join(missing)}")

    def weights(name: str) -> np.ndarray:
        with safe_open(folder / files[1], "numpy") as file:  # Closing it each time frees the pages that were read.
            name = name if name in set(file.keys()) else f"transformer.{name}"
            return file.get_tensor(name).astype(np.float32, copy=False)

    return json.loads((folder / files[0]).read_bytes()), weights, Tokenizer.from_file(folder / files[2]).compile()


# These three functions work both on NumPy's arrays and on a kernel's.
def normalised(x, gain, bias, epsilon):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + epsilon) * gain + bias


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def gelu(x):
    return x / (1 + np.exp(x * (x * x * -0.07135481627 - 1.5957691216)))  # GPT-2's tanh formula, as a sigmoid


def in_fp32(config: dict, weights: Weights, tokens: list[int]) -> np.ndarray:
    """The logits, from NumPy alone."""

    def apply(name, x):
        w, b = weights(f"{name}.weight"), weights(f"{name}.bias")
        return normalised(x, w, b, config["layer_norm_epsilon"]) if w.ndim == 1 else x @ w + b

    n, x = len(tokens), weights("wte.weight")[tokens] + weights("wpe.weight")[: len(tokens)]
    for layer in (f"h.{n}" for n in range(config["n_layer"])):
        mixed = apply(f"{layer}.attn.c_attn", apply(f"{layer}.ln_1", x))
        q, keys, v = mixed.reshape(n, 3, config["n_head"], -1).transpose(1, 2, 0, 3)
        heads = softmax(np.where(np.tri(n), q @ keys.mT * q.shape[2] ** -0.5, -np.inf)) @ v
        x = x + apply(f"{layer}.attn.c_proj", heads.transpose(1, 0, 2).reshape(n, -1))
        with np.errstate(over="ignore"):
            x = x + apply(f"{layer}.mlp.c_proj", gelu(apply(f"{layer}.mlp.c_fc", apply(f"{layer}.ln_2", x))))
    return apply("ln_f", x) @ weights("wte.weight").T


def quantised(w: np.ndarray, dtype) -> dict[str, np.ndarray]:
    """A matrix of weights, with its scales as the OCP's MX specification chooses them."""
    if dtype == ml_dtypes.bfloat16:
        return {"weight": w.astype(dtype)}
    blocks, limits = w.reshape(-1, MX_BLOCK, w.shape[1]), ml_dtypes.finfo(dtype)
    scales = np.ldexp(np.float32(1), np.frexp(abs(blocks).max(1))[1] - limits.maxexp)
    elements = (blocks / scales[:, None]).clip(float(limits.min), float(limits.max)).astype(dtype)
    return {"weight": elements.reshape(w.shape), "scales": scales.astype(ml_dtypes.float8_e8m0fnu)}


class Model:
    """One compiled program, which takes any number of new tokens. The keys and values stay in a buffer."""

    def __init__(self, config: dict, weights: Weights, form: str, context: int, numerics: str | None = None) -> None:
        self.config, self.dtype, self.context, self.numerics = config, FORMATS[form], context, numerics
        layers, width, k = config["n_layer"], config["n_embd"], Kernel(numerics=numerics)
        # Embeddings round better with their mean taken out. It moves to the positions, so no probability changes.
        common = weights("wte.weight").mean(0)
        words = k.array((weights("wte.weight") - common).astype(ml_dtypes.bfloat16).T, "words")
        self.parameters = {}  # each with an axis for the layer
        for part in PARTS:
            read = (weights(f"h.{n}.{part}.weight") for n in range(layers))
            each = [quantised(w, self.dtype) if w.ndim == 2 else {"weight": w} for w in read]
            self.parameters |= {f"{part}.{key}": Buffer(np.stack([w[key] for w in each])) for key in each[0]}
            self.parameters[f"{part}.bias"] = Buffer([weights(f"h.{n}.{part}.bias") for n in range(layers)])
        self.stream = Buffer(np.zeros((layers + 1, context, width), np.float32))  # what enters and leaves each layer
        self.logits = Buffer(np.zeros((context, config["vocab_size"]), np.float32))
        cache = k.array(Buffer(np.zeros((layers, context, 2 * width), ml_dtypes.bfloat16)), "cache")
        parameters = {name: k.array(each, name.replace(".", "_")) for name, each in self.parameters.items()}

        tokens, span = k.zeros(context, "S64", "tokens"), k.zeros(2, "S64", "span")
        start, end, places = span[0], span[1], k.array(weights("wpe.weight")[:context] + common, "places")
        stream = k.array(self.stream, "stream").at[:, start:end]
        for i in k.range(start, end):
            stream[0, i - start] = words[:, tokens[i]].T.astype("FP32") + places[i]
        for n in k.range(layers):
            own = {name: each.at[n] for name, each in parameters.items()}
            stream[n + 1] = self.layer(k, stream.at[n], own, cache.at[n], start, end)
        last = normalised(stream.at[layers], weights("ln_f.weight"), weights("ln_f.bias"), config["layer_norm_epsilon"])
        k.array(self.logits, "logits")[start:end] = last.astype("BF16") @ words
        self.program = k.compile()

    def layer(self, k: Kernel, x, own: dict, cache, start, end):
        def norm(name, x):
            return normalised(x, own[f"{name}.weight"], own[f"{name}.bias"], self.config["layer_norm_epsilon"])

        def linear(name, x):
            if f"{name}.scales" not in own:
                return x.astype("BF16") @ own[f"{name}.weight"] + own[f"{name}.bias"]
            depth, top = x.shape[1], 2.0 ** (ml_dtypes.finfo(self.dtype).maxexp - 1)
            blocks = x.reshape(-1, depth // MX_BLOCK, MX_BLOCK)
            scales = np.maximum(abs(blocks).max(-1) / top, 2.0**-126).astype("E8M0", "RTZ")
            elements = (blocks / scales.astype("FP32")).astype(self.dtype, saturate=True)
            left, left_scales = elements.reshape(-1, depth), scales.reshape(-1, depth // MX_BLOCK)
            return k.matmul(left, own[f"{name}.weight"], left_scales, own[f"{name}.scales"]) + own[f"{name}.bias"]

        width, size = x.shape[1], x.shape[1] // self.config["n_head"]
        future = k.array(np.triu(np.full((self.context,) * 2, -np.inf, np.float32), 1), "future").at[start:end, :end]
        mixed = linear("attn.c_attn", norm("ln_1", x)).astype("BF16")
        cache[start:end] = mixed.at[:, width:]
        heads = k.zeros((self.context, width), "FP32", "heads").at[start:end]
        for h in k.range(0, width, size):
            keys, values = cache.at[:end, h : h + size], cache.at[:end, width + h : width + h + size]
            scores = mixed.at[:, h : h + size] @ keys.T * size**-0.5 + future
            heads[:, h : h + size] = softmax(scores).astype("BF16") @ values
        x = x + linear("attn.c_proj", heads)
        return x + linear("mlp.c_proj", gelu(linear("mlp.c_fc", norm("ln_2", x))))

    def run(self, tokens: list[int], start: int = 0) -> np.ndarray:
        """The logits from token `start` on, up to a constant in each row. Earlier tokens must have been run already."""
        inputs = {"tokens": np.pad(tokens, (0, self.context - len(tokens))), "span": [start, len(tokens)]}
        self.program.run(inputs=inputs, max_steps=1 << 40)
        return self.logits.to_numpy()[start : len(tokens)]

    def save_layer(self, n: int, count: int, path: Path) -> None:
        """Saves layer n as a program, with its latest inputs for the first `count` tokens, and writes its trace."""
        k = Kernel(numerics=self.numerics)
        own = {name: k.array(each.to_numpy()[n], name.replace(".", "_")) for name, each in self.parameters.items()}
        x = k.array(self.stream.to_numpy()[n, :count], "x")
        k.output(self.layer(k, x, own, k.zeros((count, 2 * x.shape[1]), "BF16", "cache"), 0, count), "y")
        k.save(path)
        k.run(trace=path.with_suffix(".jsonl"), max_steps=1 << 40)


def distance(logits: np.ndarray, exact: np.ndarray) -> str:
    ours, theirs = (np.log(softmax(each) + 1e-30) for each in (logits, exact))
    same, divergence = (logits.argmax(1) == exact.argmax(1)).mean(), (np.exp(theirs) * (theirs - ours)).sum(1).mean()
    return f"the next token is FP32's at {same:.1%} of {len(exact)} positions; KL divergence {divergence:.2g}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="The first thing that a new chip must get right is")
    parser.add_argument("--model", default="openai-community/gpt2", help="a folder, or a name on the Hugging Face Hub")
    parser.add_argument("--format", choices=FORMATS, action="append", help="may repeat; all three by default")
    parser.add_argument("--numerics", help="a name or a TOML file, as for ptoref run")
    parser.add_argument("--tokens", type=int, default=10, help="how many to generate")
    parser.add_argument("--save-layer", type=int, metavar="N", help="write FORMAT-layerN.elf and its trace")
    options = parser.parse_args(arguments)
    config, weights, tokenizer = load(options.model)
    prompt, most = tokenizer.encode(options.text).ids, config["n_positions"]
    if not 0 < len(prompt) <= len(prompt) + options.tokens <= most:
        parser.error(f"the text has {len(prompt)} tokens; it needs one, and at most {most} with those to generate")
    if options.save_layer not in (None, *range(config["n_layer"])):
        parser.error(f"the layers are 0 to {config['n_layer'] - 1}")
    exact = in_fp32(config, weights, prompt)
    for form in options.format or FORMATS:
        model, tokens = Model(config, weights, form, len(prompt) + options.tokens, options.numerics), list(prompt)
        logits = model.run(tokens)
        print(f"{form}: {distance(logits, exact)}")
        if options.save_layer is not None:
            model.save_layer(options.save_layer, len(prompt), Path(f"{form}-layer{options.save_layer}.elf"))
        for n in range(options.tokens):
            tokens.append(int((model.run(tokens, len(tokens) - 1) if n else logits)[-1].argmax()))
        print(f"  ...{tokenizer.decode(tokens[len(prompt) :])!r}", flush=True)
        del model
        gc.collect()  # The next format needs the memory.


if __name__ == "__main__":
    try:
        main()
    except (PtorefError, OSError, ValueError, ImportError) as error:
        raise SystemExit(f"gpt2.py: {error}" + "; pip install '.[gpt2]'" * isinstance(error, ImportError)) from None
