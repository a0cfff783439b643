"""The base of every setting and stored record."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Validated, immutable, and closed to unknown keys. Errors never echo the value."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)
