"""examples/gpt2, on a tiny model with random weights."""

import json
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from tests.cli.user import ROOT, facts, ptoref

SCRIPT = ROOT / "examples" / "gpt2" / "gpt2.py"
gpt2 = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
CONFIG = {"n_layer": 2, "n_embd": 32, "n_head": 2, "vocab_size": 11, "n_positions": 8, "layer_norm_epsilon": 1e-5}
TOKENS = [3, 10, 0]


def random_weights(layers):
    rng, width = np.random.default_rng(1), CONFIG["n_embd"]
    shapes = {"wte.weight": (11, width), "wpe.weight": (8, width), "ln_f.weight": (width,), "ln_f.bias": (width,)}
    matrices = [(), (width, 3 * width), (width, width), (), (width, 64), (64, width)]
    for n in range(layers):
        for part, shape in zip(gpt2.PARTS, matrices, strict=True):
            shapes |= {f"h.{n}.{part}.weight": shape or (width,), f"h.{n}.{part}.bias": shape[1:] or (width,)}
    return {
        name: rng.standard_normal(shape, np.float32) / (1 if "ln_" in name else 8) for name, shape in shapes.items()
    }


def error(logits, config, weights):
    exact = gpt2.in_fp32(config, weights, TOKENS)
    exact -= exact.mean(1, keepdims=True)
    return np.linalg.norm(logits - exact) / np.linalg.norm(exact)


def test_the_example_is_short():
    assert len(SCRIPT.read_text().splitlines()) < 200


def test_bf16_is_near_fp32_and_the_cache_changes_no_bit():
    weights = random_weights(2).__getitem__
    model = gpt2.Model(CONFIG, weights, "bf16", 4)
    in_turn = np.vstack([model.run(TOKENS[:2]), model.run(TOKENS, 2)])
    assert error(in_turn, CONFIG, weights) < 2**-6
    assert np.array_equal(in_turn, model.run(TOKENS))


@pytest.mark.parametrize(("form", "bound"), [("mxfp8", 2**-3), pytest.param("mxfp4", 2**-1, marks=pytest.mark.slow)])
def test_a_saved_layer_gives_what_the_model_did(form, bound, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, weights = CONFIG | {"n_layer": 1}, random_weights(1).__getitem__
    model = gpt2.Model(config, weights, form, 3)
    assert bound / 16 < error(model.run(TOKENS), config, weights) < bound
    model.save_layer(0, 1, tmp_path / "layer.elf")
    facts("layer.elf --dump y=y.npy")
    assert np.array_equal(np.load("y.npy"), model.stream.to_numpy()[1, :1])
    assert ptoref("check layer.elf layer.jsonl").exit_code == 0


@pytest.mark.slow
def test_from_a_folder(tmp_path, capsys):
    pytest.importorskip("huggingface_hub", reason="needs the gpt2 extra")
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models

    save_file(random_weights(2), tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    Tokenizer(models.BPE({letter: n for n, letter in enumerate("abcdefghijk")}, [])).save(
        str(tmp_path / "tokenizer.json")
    )
    gpt2.main(["dka", "--model", str(tmp_path), "--format", "bf16", "--tokens", "2"])
    assert "100.0% of 3 positions" in capsys.readouterr().out
