"""A sentence-embedding model in ONNX form, from a folder or from Hugging Face."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from p2pagent.errors import UserError

MOST_TOKENS = 128  # what these models were trained on; cost grows faster than length
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class Encoder:
    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise UserError("The setting text_model needs an extra: pip install 'p2pagent[embeddings]'.") from None
        vocabulary, weights = _find(model, ["tokenizer.json"]), _find(model, WEIGHTS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(vocabulary)
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has a common class of errors
            raise UserError(f"The text model {model} is damaged: {str(error).rstrip('.')}.") from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs = [each.name for each in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> list[NDArray[np.float16]]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._vector, texts))

    def _vector(self, text: str) -> NDArray[np.float16]:
        # One text a call: in a batch, a quantised model lets each text change the others' vectors.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        mean = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float16)


def _find(model: str, names: Sequence[str]) -> str:
    """The first of these files that a model has. The hub is asked only if none was downloaded before."""
    if (folder := Path(model).expanduser()).is_dir():
        for name in names:
            if (folder / name).is_file():
                return str(folder / name)
    else:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import RemoteEntryNotFoundError

        try:
            for name in names:
                if isinstance(held := try_to_load_from_cache(model, name), str):
                    return held
            for name in names:
                with suppress(RemoteEntryNotFoundError):
                    return hf_hub_download(model, name)
        except (OSError, ValueError):
            raise UserError(f"The text model {model} is no folder, and Hugging Face did not supply it.") from None
    raise UserError(f"The text model {model} has no {names[-1]}.")
