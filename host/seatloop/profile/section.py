"""The base of every table in a profile."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown keys, and values of the wrong type, stop the load."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
