"""The dots in `c.pos.x`, for a batch, a table and an entity alike."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, ClassVar

from ._c import hint
from ._core import Part
from .errors import NoAttributeError, NotFoundError, WrongTypeError


class Dotted(Part):
    """Turns attributes into `self[name]`, so an assignment either stores into a column or raises."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Any:
        raise NotImplementedError

    def __setitem__(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def _fields_of(self, name: str) -> Mapping[str, object]:
        components = {} if name.startswith("_") else self._core.schema.components()
        if name not in components:
            known = [*components, *(each for each in dir(type(self)) if not each.startswith("_"))]
            raise NoAttributeError(f'{type(self).__name__} has no component or attribute "{name}"{hint(name, known)}')
        return components[name]

    def __getattr__(self, name: str) -> Any:
        fields = self._fields_of(name)
        return _class_for(name, *fields)(self) if fields else self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
        elif hasattr(type(self), name):
            raise NoAttributeError(f'{name} cannot be assigned; a component of that name is reached as ["{name}..."]')
        elif fields := self._fields_of(name):
            self._assign_component(name, next(iter(fields)), value)
        else:
            self[name] = value

    def _assign_component(self, name: str, field: str, value: Any) -> None:
        raise WrongTypeError(f"{name} is a component; assign to a field, such as {name}.{field}")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._core.schema.components()]


class Fields:
    """One component of a batch, a table or an entity. It holds no values itself."""

    __slots__ = ("_owner",)
    _owner: Dotted
    _component: ClassVar[str]
    _columns: ClassVar[dict[str, str]]  # by field

    def __init__(self, owner: Dotted) -> None:
        object.__setattr__(self, "_owner", owner)

    def _column(self, field: str) -> str:
        if field not in self._columns:
            raise NoAttributeError(f'{self._component} has no field "{field}"{hint(field, self._columns)}')
        return self._columns[field]

    def __getattr__(self, field: str) -> Any:
        return self._owner[self._column(field)]

    def __setattr__(self, field: str, value: Any) -> None:
        self._owner[self._column(field)] = value

    def __dir__(self) -> Iterable[str]:
        return self._columns

    def __bool__(self) -> bool:
        raise NotFoundError(f'{self._component} has fields; for its presence use ["has({self._component})"]')

    def __repr__(self) -> str:
        return f"<{self._component}: {', '.join(dir(self))}>"


def _reader(column: str) -> property:
    return property(lambda fields: fields._owner[column])


@lru_cache(maxsize=4096)
def _class_for(component: str, *fields: str) -> type[Fields]:
    """With a property for each field, since `__getattr__` is reached only through a failed lookup, which is slow."""
    columns = {field: f"{component}.{field}" for field in fields if not field.startswith("__")}
    readers = {field: _reader(column) for field, column in columns.items() if not hasattr(Fields, field)}
    return type("Fields", (Fields,), {**readers, "__slots__": (), "_component": component, "_columns": columns})
