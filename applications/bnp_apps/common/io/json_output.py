"""Strict JSON, which has neither NumPy's types nor NaN."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.publish import write_text


def write_json(path: Path, value: Any) -> None:
    """NaN and infinities are written as null."""
    write_text(path, json.dumps(convert_to_json_types(value), indent=1, ensure_ascii=False) + "\n")


def convert_to_json_types(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_json_types, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
