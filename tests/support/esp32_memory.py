"""The room that a classic ESP32 with no PSRAM has for the firmware, on MicroPython 1.28.

Machine code goes to IRAM, then to the RAM that is on both buses. The Python heap starts in data
RAM, and grows into that same shared RAM: first by its own size, then by the largest block left.
"""

# 128 kB, less the static use of ESP32_GENERIC on ESP-IDF 5.5.1 (MicroPython's pull request 18179).
_FREE_IRAM_BYTES = 128 * 1024 - 120_319
# What is free at boot in the larger shared region (MicroPython's pull request 12952). The
# smaller one isn't counted, which leaves it for ESP-IDF's drivers and the allocator's rounding.
_SHARED_BYTES = 112_968
_AREA_BYTES = 56 * 1024  # MICROPY_GC_INITIAL_HEAP_SIZE, in ports/esp32/mpconfigport.h
_USABLE_AREA_BYTES = 56_000  # the collector's tables take the rest
_CODE_HEADER_BYTES = 8  # a link in esp_native_code_commit's list, and the allocator's size word

CODE_BUDGET_BYTES = _FREE_IRAM_BYTES + _SHARED_BYTES - _AREA_BYTES
LOADING_BUDGET_BYTES = 2 * _USABLE_AREA_BYTES
"""Of heap. A second growth would take the memory that the rest of the machine code needs."""


def executable_bytes(function_sizes):
    return sum(size + -size % 4 + _CODE_HEADER_BYTES for size in function_sizes)


def running_budget_bytes(code_bytes):
    """Of heap, which may have whatever the machine code has left."""
    left_bytes = max(0, CODE_BUDGET_BYTES - code_bytes)
    return LOADING_BUDGET_BYTES + left_bytes * _USABLE_AREA_BYTES // _AREA_BYTES


def require_within(what, used_bytes, budget_bytes):
    figures = f"{what} takes {used_bytes:,} B of a classic ESP32's {budget_bytes:,} B"
    print(figures)
    assert used_bytes <= budget_bytes, (
        f"{figures}: {used_bytes - budget_bytes:,} B over. Make it smaller. docs/firmware.md says "
        "what is counted."
    )
