from typing import Any

LAWS: tuple[str, ...]

def run_law(function: Any, controller: Any) -> Any: ...
