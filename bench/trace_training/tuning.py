"""Fine-tuning the cross-encoder, on torch from the `training` extra. Its twin in numpy is what ships."""

import random
import time
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from gatechat.gate.deciders.trace.model.excerpts import Excerpt, Tag
from gatechat.gate.deciders.trace.model.network import FROZEN, HEADS, LAYERS, POOLED, Network, tag_table

Encoded = tuple[list[int], list[int], bool]
Chat = tuple[float, list[Encoded]]  # the chance that one pass reads it, and its questions
Examples = list[tuple[float, dict[Excerpt, bool]]]
Weights = dict[str, torch.Tensor]
Arrays = Mapping[str, NDArray[Any]]
BATCH = 144
RATE, RATE_PER_LAYER, NEW_RATE = 4e-4, 0.88, 1e-3  # each layer learns more slowly than the one above
ADAPTER_RATE = 2e-3
DROPPED_STATES, DROPPED_WORDS = 0.1, 0.05
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_SORTED_TOGETHER = 20  # batches
_TOKENS_AT_ONCE = 50_000 if DEVICE == "cuda" else 4000  # a larger batch is read in parts, to save memory


def _logits(weights: Weights, words: torch.Tensor, batch: Sequence[Encoded]) -> torch.Tensor:
    longest = max(len(ids) for ids, *_ in batch)
    ids, tags = (
        np.array([one + [-1] * (longest - len(one)) for one in part]) for part in list(zip(*batch, strict=True))[:2]
    )
    tags = np.maximum(tags, 0)
    pooled = np.stack([tags & tag > 0 for tag in POOLED], axis=1)
    kept = np.random.random(ids.shape) > DROPPED_WORDS
    tokens = torch.from_numpy(ids).to(DEVICE)
    padding, tagged, pools, shown = (
        torch.from_numpy(one).to(DEVICE).float() for one in (-1e4 * (ids < 0), tag_table(tags), pooled, kept)
    )

    def linear(states: torch.Tensor, name: str) -> torch.Tensor:
        mapped = functional.linear(states, weights[f"{name}.weight"], weights[f"{name}.bias"])
        if f"{name}.down" in weights:
            return mapped + states @ weights[f"{name}.down"] @ weights[f"{name}.up"]
        return mapped

    def normalised(states: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(
            states, states.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"], 1e-12
        )

    def dropped(states: torch.Tensor, at: int) -> torch.Tensor:
        return functional.dropout(states, DROPPED_STATES, training=at >= FROZEN)

    states = words[tokens] * shown[..., None] + weights["position_embd.weight"][:longest]
    states = normalised(states + weights["token_types.weight"][0], "token_embd_norm")
    for at in range(LAYERS):
        layer = f"blk.{at}"
        if at == FROZEN:
            states = states + tagged @ weights["tags"]
        query, key, value = (
            linear(states, f"{layer}.attn_{part}").unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in "qkv"
        )
        # On a CPU, torch's own attention takes three times as long over texts this short.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + padding[:, None, None, :]
        attended = linear((scores.softmax(-1) @ value).transpose(1, 2).flatten(2), f"{layer}.attn_output")
        states = normalised(states + dropped(attended, at), f"{layer}.attn_output_norm")
        fed = linear(functional.gelu(linear(states, f"{layer}.ffn_up")), f"{layer}.ffn_down")
        states = normalised(states + dropped(fed, at), f"{layer}.layer_output_norm")
    return linear((pools / pools.sum(-1, keepdim=True).clamp(min=1) @ states).flatten(1), "answer")[:, 0]


def _batches(chats: list[Chat], seed: int) -> list[list[Encoded]]:
    """Of about one length each. The examples of one chat stay near each other, so that a batch holds contrasts."""
    shuffler, batches = random.Random(seed), list[list[Encoded]]()
    groups = [group for share, group in shuffler.sample(chats, len(chats)) if shuffler.random() < share]
    for start in range(0, len(groups), size := BATCH * _SORTED_TOGETHER // 2):
        flat = sorted(chain(*groups[start : start + size]), key=lambda example: len(example[0]) // 4)
        batches += [flat[at : at + BATCH] for at in range(0, len(flat), BATCH)]
    return shuffler.sample(batches, len(batches))


def fine_tune(base: Network, start: Network, examples: Examples, passes: int) -> Arrays:
    """The contents of network.npz. `base` is the encoder as it comes, and `start` that or an earlier tuning of it."""
    np.random.seed(0)
    width = base.words().shape[1]
    new = {"tags": np.random.randn(len(Tag), width) * 0.1, "answer.bias": np.zeros(1)}
    new["answer.weight"] = np.random.randn(1, len(POOLED) * width) * 0.02
    groups = [(list(new), NEW_RATE)] + [
        (_in_layer(base, at), RATE * RATE_PER_LAYER ** (LAYERS - 1 - at)) for at in range(FROZEN, LAYERS)
    ]
    return _difference(base.weights, _tuned(base, new | start.weights, groups, examples, passes))


def fit_adapter(network: Network, examples: Examples, rank: int, passes: int) -> Arrays:
    """A low-rank change to each map of the tuned layers, and an answer of its own."""
    np.random.seed(0)
    adapter = {name: -network.weights[name] for name in ("answer.weight", "answer.bias")}  # from "wanted" to "not"
    for name in (name for at in range(FROZEN, LAYERS) for name in _in_layer(network, at)):
        if network.weights[name].ndim == 2:
            stem, (outputs, inputs) = name.removesuffix(".weight"), network.weights[name].shape
            adapter[f"{stem}.down"] = np.random.randn(inputs, rank) * inputs**-0.5
            adapter[f"{stem}.up"] = np.zeros((rank, outputs))
    tuned = _tuned(network, network.weights | adapter, [(list(adapter), ADAPTER_RATE)], examples, passes)
    return {name: tuned[name].astype(np.float16) for name in adapter}


def _in_layer(network: Network, at: int) -> list[str]:
    return [name for name in network.weights if name.startswith(f"blk.{at}.")]


def _tuned(
    base: Network, start: Arrays, groups: list[tuple[list[str], float]], examples: Examples, passes: int
) -> Arrays:
    """`groups` names the weights that learn, each group with its rate."""
    torch.manual_seed(0)
    encode, words = base.tokenizer.encode, torch.from_numpy(np.array(base.words(), np.float32)).to(DEVICE)
    chats = [(share, [(*encode(one), label) for one, label in labels.items()]) for share, labels in examples]
    weights = {name: torch.tensor(one, dtype=torch.float32, device=DEVICE) for name, one in start.items()}
    tuned = {name: weights[name].requires_grad_() for names, _ in groups for name in names}
    optimiser = torch.optim.AdamW(
        [{"params": [tuned[name] for name in names], "lr": rate} for names, rate in groups], weight_decay=0, fused=True
    )
    batches = [batch for seed in range(passes) for batch in _batches(chats, seed)]
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(20 * (step + 1) / steps, 1 - step / steps))
    halved = DEVICE == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)  # elsewhere it is slower
    began, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        size = _TOKENS_AT_ONCE // max(len(ids) for ids, *_ in batch)
        for part in (batch[at : at + size] for at in range(0, len(batch), size)):
            labels = torch.tensor([0.98 if label else 0.02 for *_, label in part]).to(DEVICE)  # some are wrong
            with torch.autocast(DEVICE, torch.bfloat16, enabled=halved):
                logits = _logits(weights, words, part).float()
            loss = functional.binary_cross_entropy_with_logits(logits, labels)
            (loss * len(part) / len(batch)).backward()
            losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(list(tuned.values()), 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 50 == 0:
            minutes, mean = (time.monotonic() - began) / 60, torch.stack(losses[-50:]).mean()
            print(f"Step {step} of {steps}: loss {mean:.3f}, {minutes:.1f} min", flush=True)
    return {name: one.detach().cpu().numpy() for name, one in tuned.items()}


def _difference(base: Arrays, tuned: Arrays) -> Arrays:
    saved = {name: one for name, one in tuned.items() if name not in base}
    for name in (name for name in tuned if name in base):
        added = tuned[name] - base[name]
        # Rounding to whole steps of this size adds noise that the layers average out, and leaves three bits a weight.
        unit = np.float32(added.std() / (1.75 if added.ndim > 1 else 16) + 1e-12)
        saved |= {name: np.clip(np.round(added / unit), -127, 127).astype(np.int8), f"{name}.step": np.array(unit)}
    return saved
