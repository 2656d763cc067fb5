"""Text, disk and keyboard: what any program needs of its computer."""
