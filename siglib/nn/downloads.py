"""Pretrained weights that a method can do without. Nothing is fetched until the user agrees."""

from dataclasses import dataclass
from pathlib import Path

from siglib.errors import InputError

FILE = "model.safetensors"


@dataclass(frozen=True)
class Download:
    purpose: str
    repository: str  # on the Hugging Face Hub
    revision: str
    megabytes: int

    @property
    def offer(self) -> str:
        return (
            f"{self.purpose} needs the weights of {self.repository}: {self.megabytes} MB from huggingface.co, once. "
            "None of your data is sent. The other metrics come without them."
        )

    def path(self) -> Path | None:
        """Looks on this computer alone."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, FILE, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def fetch(self) -> None:
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(self.repository, FILE, revision=self.revision)
        except Exception as error:  # the Hub's client raises its own errors, its HTTP library's and the system's
            raise InputError(
                f"The weights could not be downloaded ({type(error).__name__}). Check the connection and try again."
            ) from error
