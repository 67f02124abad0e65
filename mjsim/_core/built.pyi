from typing import Any

TABLE_NAME: str
ITEMS: tuple[tuple[Any, ...], ...]
