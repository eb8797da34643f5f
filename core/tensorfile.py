"""Versioned safetensors files: the container of styles, heads and word tables. Reading needs no torch."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.errors import ImpastoError
from core.files import check_version, replacing

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class FileFormat:
    kind: str
    version: int

    def write(self, path: Path, arrays: Mapping[str, NDArray[Any]], details: Mapping[str, Any]) -> None:
        metadata = {"format": f"impasto-{self.kind}", "version": str(self.version), "details": json.dumps(details)}
        content = save({name: np.require(array, requirements="C") for name, array in arrays.items()}, metadata)
        with replacing(path) as partial:
            partial.write_bytes(content)

    def read(self, path: Path, only: list[str] | None = None) -> tuple[Arrays, dict[str, Any]]:
        """The arrays, or `only` some of them, and the details."""
        with self.checking(path), safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != f"impasto-{self.kind}":
                raise ImpastoError(f"{path.name} is not an Impasto {self.kind}.")
            check_version(int(metadata["version"]), self.version, path.name)
            names = file.keys() if only is None else only
            return {name: file.get_tensor(name) for name in names}, json.loads(metadata["details"])

    def map(self, path: Path) -> tuple[Arrays, dict[str, Any]]:
        """Like `read`, but only the parts that are used get loaded, so that a huge file opens at once."""
        _, details = self.read(path, only=[])
        with self.checking(path):
            raw = np.memmap(path, np.uint8, "r")
            body = 8 + int(raw[:8].view("<u8")[0])
            header = json.loads(raw[8:body].tobytes())
            del header["__metadata__"]
            arrays: Arrays = {}
            for name, entry in header.items():
                start, end = entry["data_offsets"]
                kind = f"<{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}"  # F16 is <f2
                arrays[name] = np.asarray(raw[body + start : body + end]).view(kind).reshape(entry["shape"])
            return arrays, details

    @contextmanager
    def checking(self, path: Path) -> Iterator[None]:
        """Whatever goes wrong while a file's content is taken apart means that it is damaged."""
        try:
            yield
        except FileNotFoundError:
            raise ImpastoError(f"There is no {self.kind} at {path}.") from None
        except (SafetensorError, OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
            raise ImpastoError(f"{path.name} is damaged, cut off or not an Impasto {self.kind}.") from error
