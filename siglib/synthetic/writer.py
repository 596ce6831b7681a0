"""An invented writer: a name of random syllables, and the habitual way of signing it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from siglib.synthetic.alphabet import CAPITALS, FLOURISHES, MARKS, SMALL, Move
from siglib.synthetic.lognormal import Plan

_NAME_FORMS = ((3,), (3,), (0, 2), (1, 2), (1, 2), (2, 2))  # syllables in each word
_VOWELS = ("a", "a", "e", "e", "i", "o", "u")
_MIDDLES = ("l", "ll", "m", "n", "r", "v", "b", "d", "lt", "nd", "rg", "lg", "th", "st", "lp", "nz", "ly", "rl")
_ENDINGS = ("n", "m", "r", "l", "y", "s", "th", "ld", "rg", "z", "nt")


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
    marks: list[Move] = []
    for word in words:
        left = max(move.target.real for move in moves) + rng.uniform(0.6, 1.3) if moves else 0.0
        body, word_marks = _write_word(word, left, style)
        moves += body
        marks += word_marks
    end = moves[-1].target.real
    moves += _place(FLOURISHES[rng.integers(len(FLOURISHES))], end, end, 1) + marks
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
    return "".join(choices[rng.integers(len(choices))] for choices in [tuple(CAPITALS), *parts])


def _write_word(word: str, left: float, style: _Style) -> tuple[list[Move], list[Move]]:
    """The moves of the letters, and those of their dots and bars."""
    moves = _place(CAPITALS[word[0]], left, style.capital_width, style.capital_height)
    marks: list[Move] = []
    for position, letter in enumerate(word[1:]):
        size = 1 - style.decay * (position / (len(word) - 1)) ** 1.5
        is_tall = any(abs(move.target.imag) > 1.5 for move in SMALL[letter])
        height = style.reach * size**0.5 if is_tall else size
        moves += _place(SMALL[letter], moves[-1].target.real, style.letter_width * size**0.3, height)
        marks += _place(MARKS.get(letter, []), moves[-1].target.real, 1, height)
    return moves, marks


def _place(glyph: list[Move], left: float, width: float, height: float) -> list[Move]:
    return [move._replace(target=complex(left + width * move.target.real, height * move.target.imag)) for move in glyph]


def _is_detour(move: Move, after: Move | None) -> bool:
    return move.in_air and after is not None and after.in_air
