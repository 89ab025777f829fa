"""Fine-tuning the cross-encoder's top layers, on torch from the `training` extra. Its twin in numpy is what ships."""

import random
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from gatechat.gate.deciders.trace.model.excerpts import Excerpt, Tag
from gatechat.gate.deciders.trace.model.network import FROZEN, HEADS, LAYERS, POOLED, Network, tag_table

Example = tuple[Excerpt, bool]
Encoded = tuple[list[int], list[int], bool]
Weights = dict[str, torch.Tensor]
EPOCHS, BATCH, RATE, NEW_RATE = 5, 32, 1.2e-4, 1e-3
_SORTED_TOGETHER = 50  # batches


def _logits(weights: Weights, words: NDArray[Any], batch: Sequence[Encoded]) -> torch.Tensor:
    longest = max(len(ids) for ids, *_ in batch)
    ids, tags = (
        np.array([one + [-1] * (longest - len(one)) for one in part]) for part in list(zip(*batch, strict=True))[:2]
    )
    padding, tags = torch.from_numpy(-1e4 * (ids < 0))[:, None, None, :].float(), np.maximum(tags, 0)

    def linear(states: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(states, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normalised(states: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(
            states, states.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"], 1e-12
        )

    states = torch.from_numpy(words[ids]) + weights["position_embd.weight"][:longest] + weights["token_types.weight"][0]
    states = normalised(states, "token_embd_norm")
    for at in range(LAYERS):
        layer = f"blk.{at}"
        if at == FROZEN:
            states = states + torch.from_numpy(tag_table(tags)).float() @ weights["tags"]
        query, key, value = (
            linear(states, f"{layer}.attn_{part}").unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in "qkv"
        )
        # On a CPU, torch's own attention takes three times as long over texts this short.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + padding
        attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        states = normalised(states + linear(attended, f"{layer}.attn_output"), f"{layer}.attn_output_norm")
        wide = functional.gelu(linear(states, f"{layer}.ffn_up"))
        states = normalised(states + linear(wide, f"{layer}.ffn_down"), f"{layer}.layer_output_norm")
    pools = torch.from_numpy(np.stack([tags & tag > 0 for tag in POOLED], axis=1)).float()
    return linear((pools / pools.sum(-1, keepdim=True).clamp(min=1) @ states).flatten(1), "answer")[:, 0]


def _batches(examples: list[list[Encoded]], seed: int) -> list[list[Encoded]]:
    """Of about one length each. The examples of one chat stay near each other, so that a batch holds contrasts."""
    shuffler = random.Random(seed)
    groups, batches = shuffler.sample(examples, len(examples)), list[list[Encoded]]()
    for start in range(0, len(groups), size := BATCH * _SORTED_TOGETHER // 2):
        ordered = sorted(groups[start : start + size], key=lambda group: max(len(ids) for ids, *_ in group))
        flat = [example for group in ordered for example in group]
        batches += [flat[at : at + BATCH] for at in range(0, len(flat), BATCH)]
    return shuffler.sample(batches, len(batches))


def fine_tune(base: Network, start: Network, examples: list[list[Example]]) -> dict[str, NDArray[Any]]:
    """The contents of network.npz. `base` is the encoder as it comes, and `start` that or an earlier tuning of it."""
    torch.manual_seed(0)
    words = np.array(base.words())
    width = words.shape[1]
    weights = {name: torch.tensor(array) for name, array in start.weights.items()}
    tuned = [name for name in weights if name.startswith("blk.") and int(name.split(".")[1]) >= FROZEN]
    new = {"tags": torch.randn(len(Tag), width) * 0.1, "answer.bias": torch.zeros(1)}
    new["answer.weight"] = torch.randn(1, len(POOLED) * width) * 0.02
    weights = new | weights
    groups = ((tuned, RATE), (new, NEW_RATE))
    optimiser = torch.optim.AdamW(
        [{"params": [weights[name].requires_grad_() for name in names], "lr": rate} for names, rate in groups],
        weight_decay=0,
        fused=True,
    )
    encoded = [[(*base.tokenizer.encode(excerpt), label) for excerpt, label in group] for group in examples]
    batches = [batch for epoch in range(EPOCHS) for batch in _batches(encoded, epoch)]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches)))
    halved = torch.cpu.get_capabilities().get("avx512_bf16", False)  # elsewhere bfloat16 is the slower one
    began, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", enabled=halved):
            logits = _logits(weights, words, batch).float()
        labels = torch.tensor([0.98 if label else 0.02 for *_, label in batch])  # some labels are wrong
        loss = functional.binary_cross_entropy_with_logits(logits, labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_([weights[name] for name in (*tuned, *new)], 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            minutes = (time.monotonic() - began) / 60
            print(f"Step {step} of {len(batches)}: loss {np.mean(losses[-50:]):.3f}, {minutes:.1f} min", flush=True)
    saved = {name: weights[name].detach().numpy() for name in new}
    for name in tuned:
        added = weights[name].detach().numpy() - base.weights[name]
        # Rounding to whole steps of this size adds noise that the layers average out, and leaves two bits a weight.
        unit = np.float32(added.std() / (1.25 if added.ndim > 1 else 16) + 1e-12)
        saved |= {name: np.clip(np.round(added / unit), -127, 127).astype(np.int8), f"{name}.step": np.array(unit)}
    return saved
