"""The shipped board, rig, game and cueing profiles, as commented TOML."""
