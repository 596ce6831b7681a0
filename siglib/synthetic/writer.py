"""An invented writer: a name of random syllables in a small cursive alphabet, and the action plan that signs it.

A glyph is a list of moves "x,y,turn": go to the virtual target (x, y) along a circular arc that turns by so many
degrees, anticlockwise if positive. A move without a turn is made with the pen in the air. Here y grows upwards from
the baseline, and x from where the previous letter ended. Overlapping moves cut their corners, so targets overshoot.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from siglib.signature import Floats, Mask

_NAME_FORMS = ((3,), (3,), (0, 2), (1, 2), (1, 2), (2, 2))  # syllables in each word
_VOWELS = ("a", "a", "e", "e", "i", "o", "u")
_MIDDLES = ("l", "ll", "m", "n", "r", "v", "b", "d", "lt", "nd", "rg", "lg", "th", "st", "lp", "nz", "ly", "rl")
_ENDINGS = ("n", "m", "r", "l", "y", "s", "th", "ld", "rg", "z", "nt")

# In x-heights.
_SMALL = {
    "a": "1.2,1,-50 .35,.1,130 1.25,1,80 1.3,0,45",
    "b": ".75,2.8,60 .55,0,50 1.15,1,110 1.4,.7,80",
    "d": "1.15,1,-50 .35,.1,130 1.4,2.7,55 1.35,0,35",
    "e": ".8,1.1,100 .7,-.05,150",
    "g": "1.2,1,-50 .35,.1,130 1.25,1,80 1,-1.9,-25 .35,-1.5,-120 1.45,.2,-35",
    "h": ".85,2.8,65 .5,-.1,25 1.2,1,-55 1.3,0,30",
    "i": ".65,1.1,55 .7,0,40",
    "l": ".85,2.9,65 .75,0,50",
    "m": ".6,1,20 .6,-.05,-25 1.25,1,-45 1.25,-.05,-25 1.9,.95,-45 2,0,25",
    "n": ".6,1,20 .6,-.05,-25 1.3,1,-50 1.4,0,25",
    "o": "1,1.05,-40 .6,-.05,150 .95,1.1,150 1.35,.65,80",
    "p": ".7,1.2,50 .5,-1.8,0 .95,1,-25 1.05,0,-150",
    "r": ".6,1.3,45 1.1,.9,70 1.2,0,55",
    "s": ".8,1.25,40 .95,0,-70 .45,.1,-70 1.2,.05,30",
    "t": ".7,2.3,40 .75,0,30",
    "u": ".6,1.05,50 .7,-.05,50 1.35,1.05,60 1.45,0,40",
    "v": ".5,1,20 .8,-.1,20 1.25,1.1,40 1.6,.7,70",
    "y": ".55,1.05,45 .65,0,55 1.3,1.05,55 1,-2,-25 .3,-1.6,-120 1.5,.2,-35",
    "z": ".8,1.05,-30 .6,0,-90 .7,-1.8,-85 .15,-1.4,-110 1.35,.2,-40",
}
# In capital heights.
_CAPITALS = {
    "A": "-.1,.2 .15,0,90 .7,1.1,35 .75,-.05,12 .25,.42,100 .9,.25,-20",
    "B": ".28,.9 .2,-.05,-8 -.05,.7,-50 .7,.95,-90 .35,.52,-100 .78,.2,-120 .3,.05,-110 .85,.05,15",
    "C": ".1,.6 .7,.92,60 .4,1.05,120 .05,.2,70 .6,.08,100",
    "D": ".4,.9 .2,-.03,-20 -.05,.1,-130 .55,0,-20 .75,.85,100 -.1,.7,120 .2,.55,90 .9,.1",
    "E": ".55,.8 .45,1.05,130 .12,.7,100 .45,.55,70 -.02,.15,110 .62,.08,100",
    "G": ".65,.85 .35,1.05,110 .05,.2,80 .65,.55,120 .5,-.55,-20 .15,-.4,-130 .75,.1,-40",
    "H": "0,.8 .28,1.05,20 .12,-.05,-20 .05,.25,-130 .8,1.05,60 .68,0,50",
    "J": ".4,.15 .1,.75,-80 .52,1.05,-100 .3,-.55,-20 -.05,-.35,-120 .6,.12,-40",
    "K": "0,.75 .28,1.05,50 .15,-.05,-10 .8,1.02 .2,.45,-45 .72,0,15",
    "L": "0,.55 .62,.95,70 .42,1.05,150 .2,0,-25 -.12,.1,-140 .65,-.03,-15",
    "M": "-.15,.15 .05,0,90 .36,1.1,25 .42,.05,10 .8,1,-15 .88,0,25",
    "N": "-.1,.15 .08,0,90 .3,1.05,20 .55,-.05,15 .85,1.1,-15 1.15,1.1,-60 .8,.1",
    "O": ".5,1 0,.25,90 .6,.2,130 .45,1.05,90 .3,.65,120 .85,.65,70 .75,.1",
    "P": ".35,.9 .2,-.2,-8 -.1,.6 .7,1.02,-100 .25,.42,-130 .55,.1",
    "R": ".3,.9 .18,-.05,-8 -.1,.65,-50 .7,.98,-95 .25,.48,-110 .78,0,15",
    "S": "-.1,.05 .68,.95,45 .35,1,150 .55,.1,-20 0,.15,-130 .7,.12,-20",
    "T": "-.15,.75 .2,1,-100 1.1,1.08,25 .48,.98 .32,-.03,-15 .02,.15,-110 .55,.1",
    "V": "-.1,.8 .2,1.02,-70 .28,-.1,10 .7,1.05,-10 1.05,1.1,-60 .55,.1",
    "W": "-.1,.8 .15,1,-60 .18,-.05,25 .52,.75,20 .62,-.05,25 .9,1.1,50 .95,.1",
    "Z": "0,.8 .2,1,-100 .75,1.02,40 .05,-.03,-10 -.1,.12,-150 .75,-.05,-15",
}
# x in widths of the whole name, from its end; y in x-heights.
_FLOURISHES = (
    ".13,.9,40",  # a short exit
    ".25,.5,20",  # a long tail
    ".1,.7,40 -.95,-1.6 .08,-1.1,-10",  # a separate underline
    ".1,.6,50 .06,-.9,-150 -.95,-1.9,10",  # a sweep back under the name
    ".1,.5,40 .05,-.9,-140 -.7,-1.6,6 .1,-1.9,-6",  # there and back again
    ".12,2.2,90 -.35,3.8,60",  # a lasso over the top
)
# Added once the word is finished, from the place where their letter ended.
_DIACRITICS = {"i": "-.05,1.9 .2,2.05,60", "t": "-.7,1.5 1.1,1.75,-12"}

Points = NDArray[np.complexfloating]  # x + iy, with y growing upwards


class Move(NamedTuple):
    target: complex
    turn: float  # degrees
    in_air: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """What a hand means to do: one entry per move in each array. The first move is in the air."""

    targets: Points
    turns: Floats  # radians, anticlockwise if positive
    in_air: Mask
    slots: Floats  # seconds that each move has to itself
    overlap: float  # a move's spread in time, as a share of its slot


@dataclass(frozen=True)
class _Style:
    capital_width: float  # in x-heights
    capital_height: float
    letter_width: float
    reach: float  # how far ascenders and descenders go
    decay: float  # the share of their height that the letters have lost by the end of a word


def habitual_plan(rng: Generator) -> Plan:
    """The signature that a writer has in mind, in x-heights."""
    height = rng.uniform(3.3, 4.8)
    style = _Style(height * rng.uniform(0.75, 1.1), height, *rng.uniform([1.05, 0.85, 0.15], [1.45, 1.3, 0.7]))
    words = [_invent_word(rng, syllables) for syllables in _NAME_FORMS[rng.integers(len(_NAME_FORMS))]]

    moves: list[Move] = []
    diacritics: list[Move] = []
    for word in words:
        left = max(move.target.real for move in moves) + rng.uniform(0.6, 1.3) if moves else 0.0
        body, dots_and_bars = _write_word(word, left, style)
        moves += body
        diacritics += dots_and_bars
    end = moves[-1].target.real
    moves += _place(_FLOURISHES[rng.integers(len(_FLOURISHES))], end, end, 1) + diacritics
    # Some capitals end by lifting the pen towards the next letter; two such moves in a row are one.
    moves = [move for move, after in zip(moves, [*moves[1:], None], strict=True) if not _is_detour(move, after)]

    targets, turns, in_air = (np.array(column) for column in zip(*moves, strict=True))
    targets += rng.normal(0, 0.07, len(moves)) + 1j * rng.normal(0, 0.09, len(moves))
    targets += rng.uniform(-0.1, 0.7) * targets.imag  # slant
    targets *= np.exp(1j * rng.uniform(-0.02, 0.17))  # most people sign uphill
    turns = np.radians(turns * rng.uniform(0.85, 1.15) + rng.normal(0, 7, len(moves)))

    # Isochrony: a long move is made faster, and takes only a little more time than a short one.
    slots = (np.abs(np.diff(targets, prepend=targets[0])) + 0.5) ** 0.35 * rng.lognormal(0, 0.12, len(moves))
    slots[in_air] *= 1.4
    duration = np.clip(len(moves) * rng.uniform(0.075, 0.11), 2.0, 4.2)
    return Plan(targets, turns, in_air, slots * duration / slots.sum(), overlap=rng.uniform(0.32, 0.42))


def _invent_word(rng: Generator, syllables: int) -> str:
    """A capital and so many syllables; with none, an initial."""
    parts = [_VOWELS, _MIDDLES] * syllables
    if parts:
        parts[-1] = _ENDINGS
    return "".join(choices[rng.integers(len(choices))] for choices in [tuple(_CAPITALS), *parts])


def _write_word(word: str, left: float, style: _Style) -> tuple[list[Move], list[Move]]:
    """The moves of the letters, and those of their dots and bars."""
    moves = _place(_CAPITALS[word[0]], left, style.capital_width, style.capital_height)
    diacritics: list[Move] = []
    for position, letter in enumerate(word[1:]):
        size = 1 - style.decay * (position / (len(word) - 1)) ** 1.5
        is_tall = any(abs(move.target.imag) > 1.5 for move in _moves(_SMALL[letter]))
        height = style.reach * size**0.5 if is_tall else size
        moves += _place(_SMALL[letter], moves[-1].target.real, style.letter_width * size**0.3, height)
        diacritics += _place(_DIACRITICS.get(letter, ""), moves[-1].target.real, 1, height)
    return moves, diacritics


def _place(glyph: str, left: float, width: float, height: float) -> list[Move]:
    moves = _moves(glyph)
    return [move._replace(target=complex(left + width * move.target.real, height * move.target.imag)) for move in moves]


def _is_detour(move: Move, after: Move | None) -> bool:
    return move.in_air and after is not None and after.in_air


@cache
def _moves(glyph: str) -> list[Move]:
    moves = [[float(number) for number in move.split(",")] for move in glyph.split()]
    return [Move(complex(x, y), turn[0] if turn else 0.0, not turn) for x, y, *turn in moves]
