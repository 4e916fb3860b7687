"""Writes that a reader, or a crash, never sees half done, and the digest of our own files."""

import hashlib
from functools import cache
from pathlib import Path
from uuid import uuid4


def write_text(target: Path, text: str, private: bool = False) -> None:
    draft = draft_of(target)
    draft.touch(0o600 if private else 0o666)
    draft.write_text(text, encoding="utf-8", newline="")
    draft.replace(target)


def draft_of(target: Path) -> Path:
    """An unused name beside `target`, from where a rename is atomic."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".{target.name}.{uuid4().hex}")


@cache
def code_digest() -> str:
    """So that work done by other code is never taken for ours. The flows only order the work."""
    root = Path(__file__).parent
    sources = sorted(path for path in root.rglob("*.py") if path.parent != root / "flows")
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
