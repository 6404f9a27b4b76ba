"""The table of plies."""

from collections.abc import Iterator
from typing import Any

from . import _plywood


class Stream:
    """A table as an Arrow stream and nothing else, since some libraries look for a dictionary first."""

    def __init__(self, table: _plywood.Table) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.stream()


class Plies(dict[str, Any]):
    """A row for each ply: a dictionary of columns, and an Arrow stream.

    `pandas.DataFrame` takes the dictionary, in which a number that is not known is NaN, and text is empty.
    The stream has nulls and copies nothing. Give `arrow` to pyarrow, polars or DuckDB for it.
    """

    def __init__(self, table: _plywood.Table) -> None:
        super().__init__(dict.fromkeys(table.names()))
        self._table, self.arrow = table, Stream(table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.stream()

    def __getitem__(self, name: str) -> Any:
        # A column is made when it is first asked for, which the stream never does. So all else comes here.
        if super().__getitem__(name) is None:
            self[name] = self._table.column(name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def copy(self) -> dict[str, Any]:
        return {name: self[name] for name in self}

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def pop(self, name: str, *default: Any) -> Any:
        self.get(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def __repr__(self) -> str:
        return f"<plywood.Plies: {len(self['ply'])} rows of {', '.join(self)}>"
