"""The saved-fit file: an uncompressed zip of one JSON manifest and NumPy arrays."""

from __future__ import annotations

import json
import os
import secrets
import zipfile
from pathlib import Path
from typing import Any

from numpy.lib import format as npy

from gibbous.saving.format1 import upgrade
from gibbous.saving.plain import Plain
from gibbous.saving.records import restore
from gibbous.saving.values import Decoder, Encoder

FORMAT = 2
_MANIFEST = "gibbous.json"


def save(fit: Plain, path: str | os.PathLike[str]) -> None:
    """Writes a fit. An existing file is replaced only by a complete new one."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise FileExistsError(f"cannot save to {path}: it exists, and is not a regular file")
    encoder = Encoder()
    manifest = json.dumps({"format": FORMAT, "fit": encoder.encode(fit)}, allow_nan=False)
    draft = target.with_name(f".gibbous-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_MANIFEST, manifest)
                for number, array in enumerate(encoder.arrays):
                    with archive.open(f"{number}.npy", "w", force_zip64=True) as entry:
                        npy.write_array(entry, array, version=(1, 0), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Reads a fit that `save` wrote: a `Fit` or a `PartitionFit`. No code in the file is run."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
                if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
                    raise ValueError("it is compressed")
                if sum(entry.file_size for entry in entries) > os.fstat(file.fileno()).st_size:
                    raise ValueError("its entries are larger than the file")
                manifest = json.loads(archive.read(_MANIFEST))
                if (number := manifest["format"]) not in range(1, FORMAT + 1):
                    raise ValueError(f"it has format {number!r}; this version reads formats up to {FORMAT}")
                saved = manifest["fit"]
                fit = restore(Decoder(archive).decode(saved) if number == FORMAT else upgrade(saved, archive))
            fit.check_loaded()
        except Exception as error:  # a damaged file can fail in any library that reads part of it
            reason = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
            raise ValueError(f"{path} is not a complete gibbous fit: {reason}") from error
    return fit
