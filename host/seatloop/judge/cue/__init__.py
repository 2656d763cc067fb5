"""Whether the seat follows the car. docs/cueing.md has the method."""
