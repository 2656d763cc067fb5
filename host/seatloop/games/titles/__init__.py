"""A module for each game, named as its profile is, and the layouts that games share."""
