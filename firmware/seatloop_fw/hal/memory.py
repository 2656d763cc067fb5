"""How much of the board's memory is still free."""

import gc

from seatloop_fw.hal.chip import IS_ESP32


def free_memory() -> "dict[str, object]":
    """An rp2 runs machine code from the Python heap, and an ESP32 from heaps of ESP-IDF's."""
    gc.collect()
    heap_bytes = code_bytes = gc.mem_free()
    if IS_ESP32:
        import esp32  # type: ignore[import-not-found, unused-ignore]

        code_bytes = sum(free for _, free, _, _ in esp32.idf_heap_info(esp32.HEAP_EXEC))
    return {"heap_bytes": heap_bytes, "executable_bytes": code_bytes}
