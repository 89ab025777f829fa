"""The embedded multilingual encoder: text in, unit vectors out."""

import base64
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tenacity

from ...base.errors import ServiceError
from ...base.progress import Report, silent
from ..http.client import NoAnswer, TooSlow, own_words, request
from .models import ENCODER
from .shared import LlamaServer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DIMENSIONS = 384
_BATCH = 128


class Encoder:
    """Making one starts nothing. All share one child process, from any thread and event loop."""

    def __init__(self) -> None:
        self._server = LlamaServer(ENCODER)

    @staticmethod
    def cached() -> bool:
        return ENCODER.on_disk() is not None

    @property
    def path(self) -> Path:
        """Its GGUF file, which is there once it has started."""
        return ENCODER.target

    async def start(self, report: Report) -> None:
        await self._server.start(report)

    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One unit row for each text, from its first 128 tokens. Starts the encoder if need be."""
        import numpy as np  # late, to keep it out of the start-up

        inputs = [await self._fit(text) for text in texts]
        packed = bytearray()
        for at in range(0, len(inputs), _BATCH):
            reply = await self._post("/v1/embeddings", {"input": inputs[at : at + _BATCH], "encoding_format": "base64"})
            for row in sorted(reply["data"], key=lambda row: row["index"]):
                packed += base64.b64decode(row["embedding"])
        return np.frombuffer(packed, np.float32).reshape(len(inputs), DIMENSIONS)

    async def _fit(self, text: str) -> str | list[int]:
        """llama.cpp refuses a text that is too long rather than cutting it."""
        text = unicodedata.normalize("NFKC", text[: 16 * ENCODER.window]).strip() or "."
        if len(text) < ENCODER.window - 8:  # a character is at most a token
            return text
        tokens: list[int] = (await self._post("/tokenize", {"content": text, "add_special": True}))["tokens"]
        return tokens[:-1][: ENCODER.window - 2] + tokens[-1:]

    async def _post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        try:
            return await self._ask(route, body)
        except NoAnswer as error:
            raise ServiceError(f"The encoder stopped answering: {error}.", "The next call restarts it.") from None

    # A child that has crashed drops its connections a moment before it is seen to be dead and is replaced.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(NoAnswer) & tenacity.retry_if_not_exception_type(TooSlow),
        wait=tenacity.wait_fixed(0.2),
        stop=tenacity.stop_after_attempt(3),
        reraise=True,
    )
    async def _ask(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        serving = await self._server.start(silent)
        response = await request(serving.url + route, body, key=serving.key, timeout=120)
        if not response.fields:
            raise ServiceError(
                f"The encoder failed: {own_words(response.body, serving.key)}.", "Run `gatechat doctor`."
            )
        return response.fields

    async def close(self) -> None:
        await self._server.close()
