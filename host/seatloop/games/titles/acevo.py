"""Assetto Corsa EVO, from version 0.6: Competizione's pages under other names."""

from seatloop.games.titles.acc import CompetizioneDecoder


class EvoDecoder(CompetizioneDecoder):
    map_names = ("acevo_pmf_physics", "acevo_pmf_graphics")
    may_be_rally = False


DECODER = EvoDecoder
