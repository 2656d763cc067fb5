"""Names for the words of an array, each declared once.

Viper folds only a module's own constants, so the build substitutes the numbers for these names. The
declarations here, in `wire`, in `signals`, in a `settings` module and in any `Layout` are therefore
never copied to a board.
"""

from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Field(int):
    """A field's size in words. `Layout` replaces it with the field's index."""

    width = 0
    hashes: "tuple[int, ...]" = ()


def word(count: int = 1) -> int:
    return _Field(count)


def bits(width: int, count: int = 1) -> int:
    """A field of a frame, which takes a word once it is decoded."""
    field = _Field(count)
    field.width = width
    return field


def section(layout: "type[Layout]", spare_words: int = 0) -> int:
    """A field that holds another layout."""
    field = _Field(layout.WORDS + spare_words)
    field.hashes = layout.HASHES
    return field


class Layout:
    """Each field becomes the index of its first word. A subclass's fields follow its base's."""

    WORDS = 0
    FIELDS: "dict[str, int]" = {}
    """Each field's size in words."""
    SIZES: "tuple[int, ...]" = ()
    """The same in order, which a board's dict doesn't keep."""
    SECTIONS: "dict[str, tuple[int, int, tuple[int, ...]]]" = {}
    """Each section's first word, its size and its `HASHES`."""
    WIDTHS: "tuple[int, ...]" = ()
    HASH = 0
    HASHES: "tuple[int, ...]" = ()
    """What `HASH` was as each field was appended."""

    def __init_subclass__(cls) -> None:
        for name, field in list(vars(cls).items()):
            if isinstance(field, _Field):
                if hasattr(cls.__mro__[1], name):
                    raise TypeError(f"{cls.__name__}.{name} is declared twice")
                setattr(cls, name, cls.WORDS)
                if field.hashes:
                    cls.SECTIONS = {**cls.SECTIONS, name: (cls.WORDS, int(field), field.hashes)}
                cls.WORDS += field
                cls.FIELDS = {**cls.FIELDS, name: int(field)}
                cls.SIZES += (int(field),)
                cls.WIDTHS += (field.width,) * field
                cls.HASHES += (_hash((cls.FIELDS, cls.WIDTHS)),)
        cls.HASH = _hash((cls.FIELDS, cls.WIDTHS))


def fingerprint(*modules: "dict[str, Any]") -> int:
    """A hash of every constant and layout in these modules."""
    return _hash(
        [
            (name, getattr(value, "HASH", value))
            for names in modules
            for name, value in names.items()
            if name.isupper() or hasattr(value, "HASH")
        ]
    )


def _hash(value: object) -> int:
    return int(crc32(repr(value).encode())) & 0xFFFFFF
