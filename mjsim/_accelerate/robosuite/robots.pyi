from typing import Any

CONTROLS: tuple[str, ...]

def run_control(function: Any, robot: Any, action: Any, policy_step: Any = False) -> None: ...
