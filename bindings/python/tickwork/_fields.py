"""The dots in `c.pos.x`, for a batch, a table and an entity alike."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, ClassVar, NoReturn

from ._c import hint
from ._core import Part
from .errors import NoAttributeError, NotFoundError, WrongTypeError


def _no_dots(name: str) -> NoAttributeError:
    return NoAttributeError(f'"{name}" is no attribute; a column whose name has such a part is reached by brackets')


class Dotted(Part):
    """Turns attributes into `self[name]`, so an assignment either stores into a column or raises."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Any:
        raise NotImplementedError

    def __setitem__(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def _fields_of(self, name: str) -> Mapping[str, object]:
        if name.startswith("_"):
            raise _no_dots(name)
        components = self._core.schema.components()
        if name not in components:
            known = [*components, *(each for each in dir(type(self)) if not each.startswith("_"))]
            raise NoAttributeError(f'{type(self).__name__} has no component or attribute "{name}"{hint(name, known)}')
        return components[name]

    def __getattr__(self, name: str) -> Any:
        fields = self._fields_of(name)
        return _class_for(name, *fields)(self) if fields else self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if hasattr(type(self), name):
            raise NoAttributeError(f'{name} cannot be assigned; a component of that name is reached as ["{name}..."]')
        if fields := self._fields_of(name):
            self._assign_component(name, next(iter(fields)), value)
        else:
            self[name] = value

    def _assign_component(self, name: str, field: str, value: Any) -> None:
        raise WrongTypeError(f"{name} is a component; assign to a field, such as {name}.{field}")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._core.schema.components()]


class Fields:
    """One component of a batch, a table or an entity. It holds no values itself."""

    # Mangled, so that they hide no field.
    __slots__ = ("__owner",)
    __owner: Dotted
    __component: ClassVar[str]
    __columns: ClassVar[dict[str, str]]  # by field

    def __init__(self, owner: Dotted) -> None:
        object.__setattr__(self, "_Fields__owner", owner)

    def __init_subclass__(cls, component: str, fields: Iterable[str]) -> None:
        """Each field gets a property, since `__getattr__` is reached only through a failed lookup, which is slow."""

        def reader(column: str) -> property:
            return property(lambda self: self.__owner[column])

        cls.__component = component
        cls.__columns = {field: f"{component}.{field}" for field in fields if not field.startswith(("__", "_Fields__"))}
        for field, column in cls.__columns.items():
            setattr(cls, field, reader(column))

    def __column(self, field: str) -> str:
        if field.startswith("__"):
            raise _no_dots(field)
        if field not in self.__columns:
            raise NoAttributeError(f'{self.__component} has no field "{field}"{hint(field, self.__columns)}')
        return self.__columns[field]

    def __getattr__(self, field: str) -> Any:
        return self.__owner[self.__column(field)]

    def __setattr__(self, field: str, value: Any) -> None:
        self.__owner[self.__column(field)] = value

    def __dir__(self) -> Iterable[str]:
        return self.__columns

    def __bool__(self) -> bool:
        raise NotFoundError(f'{self.__component} has fields; for its presence use ["has({self.__component})"]')

    def __repr__(self) -> str:
        return f"<{self.__component}: {', '.join(dir(self))}>"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError(f"{self.__component} is a component, and holds no values itself; copy its fields")


@lru_cache(maxsize=4096)
def _class_for(component: str, *fields: str) -> type[Fields]:
    return type("Fields", (Fields,), {"__slots__": ()}, component=component, fields=fields)
