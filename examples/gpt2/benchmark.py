"""Times a pass over 128 tokens beside NumPy in FP32, on one thread. Its argument is the format."""

import os
import resource
import sys
import time
from functools import cache
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gpt2


def least_seconds(work) -> float:
    times = []
    for _ in range(4):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main(form: str = "bf16") -> None:
    config, weights, tokenizer = gpt2.load("openai-community/gpt2")
    tokens = tokenizer.encode(Path(__file__).with_name("paragraph.txt").read_text().strip()).ids[:128]
    model = gpt2.Model(config, weights, form, len(tokens))
    ours = least_seconds(lambda: model.run(tokens))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    in_memory = cache(weights)
    theirs = least_seconds(lambda: gpt2.in_fp32(config, in_memory, tokens))
    print(f"{form}: {ours:.2f} s, {ours / theirs:.1f} times NumPy's {theirs:.2f} s; at most {peak} MiB")
    print(gpt2.distance(model.run(tokens), gpt2.in_fp32(config, in_memory, tokens)))


if __name__ == "__main__":
    main(*sys.argv[1:2])
