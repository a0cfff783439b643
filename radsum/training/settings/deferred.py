"""Settings whose defaults depend on the base model, which is not at hand when a config is read."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from ...schema import Frozen


class DeferredDefaults(Frozen):
    """Until it is set, each of `BY_FAMILY` has bart-base's value and is written as null.

    So a step that gets these settings as JSON can still tell a default from a user's own value.
    """

    BY_FAMILY: ClassVar[frozenset[str]] = frozenset()

    def with_defaults(self, suited: Mapping[str, object]) -> Self:
        return self.model_copy(
            update={name: suited.get(name, getattr(self, name)) for name in self.deferred()}
        )

    def deferred(self) -> set[str]:
        return set(self.BY_FAMILY & type(self).model_fields.keys()) - self.model_fields_set

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {k: v for k, v in values.items() if v is not None or k not in cls.BY_FAMILY}

    @model_serializer(mode="wrap")
    def _unset_is_null(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unset = self.deferred()
        return {name: None if name in unset else value for name, value in dump(self).items()}
