"""The base of every table in a profile."""

from pydantic import BaseModel, ConfigDict, field_validator

# Far beyond any real setting, yet no product or quotient of settings overflows a float.
_SMALLEST, _LARGEST = 1e-30, 1e15


def of_a_workable_size(value: object) -> object:
    if isinstance(value, tuple):
        for part in value:
            of_a_workable_size(part)
    elif isinstance(value, int | float) and abs(value) > _LARGEST:
        raise ValueError(f"no number may be larger than {_LARGEST:g}")
    elif isinstance(value, float) and 0 < abs(value) < _SMALLEST:
        raise ValueError(f"no number but 0 may be smaller than {_SMALLEST:g}")
    return value


class Section(BaseModel):
    """Unknown keys, and values of the wrong type, stop the load."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    _check_size = field_validator("*")(of_a_workable_size)
