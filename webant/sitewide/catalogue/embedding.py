"""An ONNX embedding model, from a folder or the Hugging Face hub. Its files are read as data, and none is imported."""

import json
import os
import re
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from webant.errors import Mistake, Trouble, quoted
from webant.reasons import Reason

Vectors = NDArray[np.float32]

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+", re.ASCII)
_MOST_TOKENS = 128
_MOST_CHARACTERS = 2000
_PROBES = ("A text about music.", "Football")


class Model:
    """Making one raises Mistake unless it gives vectors, and Trouble if the hub cannot be reached."""

    def __init__(self, name: str) -> None:
        # Both report their use to their makers, unless they find this when they are imported.
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        self.name = name
        folder = Path(name) if Path(name).is_dir() else _downloaded(name)
        graph = _graph_in(folder)
        if graph is None:
            raise _lacks_files(name)
        # Both libraries raise bare exceptions.
        try:
            self._load(folder, graph)
            first, second = map(self.vector, _PROBES)
        except Exception as error:
            raise Mistake(Reason("sitewide.model_unusable", name=name, error=_line(error))) from error
        if first.ndim != 1 or first.shape != second.shape or not np.isfinite(first).all():
            raise Mistake(Reason("sitewide.model_unusable", name=name, error=Reason("sitewide.model_no_vectors")))
        self.width = len(first)
        files = [
            (str(one.resolve()), one.stat().st_size, one.stat().st_mtime_ns) for one in (graph, folder / _TOKENIZER)
        ]
        self.identity = blake2b(repr((files, self._takes_first)).encode()).digest()
        """Changes with the model's files."""

    def _load(self, folder: Path, graph: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._takes_first = bool(pooling.get("pooling_mode_cls_token"))
        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = 4
        # Threads that spin while they wait take the cores from whatever else the machine does.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(graph), settings, providers=["CPUExecutionProvider"])
        self._inputs = {one.name for one in self._session.get_inputs()}
        outputs = [one.name for one in self._session.get_outputs()]
        known = [one for one in ("sentence_embedding", "last_hidden_state", "token_embeddings") if one in outputs]
        if not known:
            raise ValueError(Reason("sitewide.model_no_vectors"))
        self._output = known[0]

    def vector(self, text: str) -> Vectors:
        """Of length 1. Each text goes through alone, so that its vector does not depend on the others."""
        ids = np.array([self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids or [0]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        found = self._session.run([self._output], {name: given[name] for name in given if name in self._inputs})[0][0]
        found = np.asarray(found, np.float32)
        return unit(found if found.ndim == 1 else found[0] if self._takes_first else found.mean(axis=0))


def unit(vectors: Vectors) -> Vectors:
    """Each of length 1, unless it has next to none."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-4)
    return scaled


def _graph_in(folder: Path) -> Path | None:
    """None unless the tokenizer is there too."""
    found = (folder / one for one in _GRAPHS if (folder / one).is_file() and (folder / _TOKENIZER).is_file())
    return next(found, None)


def _downloaded(name: str) -> Path:
    """The hub is not asked about a model that is in its cache, so a model stays the same from night to night."""
    if not _NAME.fullmatch(name):
        raise Mistake(Reason("sitewide.model_unknown", name=quoted(name)))
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    def fetch(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name, file))
        except errors.EntryNotFoundError as error:
            # The client takes a mirror's plain 404 for an outage.
            answer = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
            if isinstance(answer, errors.HfHubHTTPError) and answer.response.status_code == 404:
                return None
            raise

    try:
        cached = try_to_load_from_cache(name, _TOKENIZER)
        if isinstance(cached, str) and _graph_in(Path(cached).parent):
            return Path(cached).parent
        # The graph comes last, so that a download which was cut short is taken up again.
        if tokenizer := fetch(_TOKENIZER):
            fetch(_POOLING)
            if any(map(fetch, _GRAPHS)):
                return tokenizer.parent
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise Mistake(Reason("sitewide.model_unknown", name=quoted(name))) from error
    except Exception as error:
        raise Trouble(
            Reason("sitewide.model_not_downloaded", name=name, error=_line(error.__cause__ or error))
        ) from error
    raise _lacks_files(name)


def _lacks_files(name: str) -> Mistake:
    return Mistake(Reason("sitewide.model_lacks_files", name=name, tokenizer=_TOKENIZER, graphs=list(_GRAPHS)))


def _line(error: BaseException) -> str:
    reason = Reason.of(error)
    return reason if reason.code != "common.text" else " ".join(reason.split())[:300]
