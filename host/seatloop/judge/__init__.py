"""The three verdicts: firmware against reference, rig against command, cue against car."""
