"""Short content hashes for signatures and run folders."""

import hashlib
import json
from typing import Any


def fingerprint(value: Any, length: int = 8) -> str:
    """The same for equal JSON values, whatever their dictionaries' order."""
    canonical = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()[:length]
