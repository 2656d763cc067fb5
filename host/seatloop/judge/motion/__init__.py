"""Whether the rig follows its command."""
