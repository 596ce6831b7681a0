"""One signature, by the writer or by a forger: from an action plan to ink, and from ink to a scan.

The pen follows the sigma-lognormal model (R. Plamondon and M. Djioua, "A multi-level representation paradigm for
handwriting stroke generation", Human Movement Science 25, 2006). Move i follows an arc of length D_i at the speed

    v_i(t) = D_i / (sigma sqrt(2 pi) (t - t0_i)) exp(-(ln(t - t0_i) - mu_i)^2 / (2 sigma^2)),

and the pen's velocity is the vector sum over all moves. So the share of a move that is done at time t is
Phi((ln(t - t0_i) - mu_i) / sigma), and the position has a closed form.
"""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from siglib.signature import Floats, Ink, Mask, Scan
from siglib.synthetic.writer import Plan, Points, habitual_plan

SAMPLE_RATE = 100  # Hz

SIGMA = 0.25
# NumPy has no erf, so Phi is read from a table.
_Z = np.linspace(-5, 5, 501)
_PHI = np.array([(1 + math.erf(z / math.sqrt(2))) / 2 for z in _Z])

WIDTH, HEIGHT = 700, 300
_MARGIN = 20
_OVERSAMPLING = 3  # OpenCV draws lines only in whole pixels of width
_SUBPIXEL_BITS = 4
_PIECES_PER_SAMPLE = 3  # at 100 Hz a fast curve would show its corners


def sign(writer: int, attempt: int, *, forged: bool = False, seed: int = 0) -> Ink:
    """An invented writer's signature, or a forgery of it. Each seed has its own writers, each forgery its forger."""
    habits = np.random.default_rng([seed, writer])
    rng = np.random.default_rng([seed, writer, attempt, 2 if forged else 1])
    plan = habitual_plan(habits)
    scale = habits.uniform(460, 560) / np.ptp(plan.targets.real) * rng.lognormal(0, 0.035)
    plan = _imitate(plan, rng) if forged else _vary(plan, rng, error=1.0)

    time = np.arange(0, plan.slots.sum() + 0.03, 1 / SAMPLE_RATE)
    path, touching = _trajectory(plan, time)
    tremor = rng.uniform(0.7, 1.2) if forged else 0.1
    path = path * scale + tremor * (_drift(rng, time, 0.045) + 1j * _drift(rng, time, 0.045))
    pressure = _pressure(path, plan, time, rng if forged else habits) + 0.03 * _drift(rng, time, 0.3)

    stroke = np.cumsum(np.diff(touching.astype(int), prepend=0) == 1)[touching] - 1
    path, time, pressure = path[touching], time[touching], pressure[touching]
    landed, leaves = time[np.searchsorted(stroke, stroke)], time[np.searchsorted(stroke, stroke, side="right") - 1]
    pressure *= 1 - 0.7 * np.exp(-np.minimum(time - landed, leaves - time) / 0.025)
    return Ink(
        x=path.real - path.real.min(),
        y=path.imag.max() - path.imag,
        time=time - time[0],
        stroke=stroke,
        pressure=np.clip(pressure, 0.02, 1),
        pointer="pen",
        synthetic=True,
    )


def _trajectory(plan: Plan, time: Floats) -> tuple[Points, Mask]:
    """Where the pen is at each time, and whether it touches the paper."""
    spread = plan.slots * np.where(plan.in_air, 0.2, plan.overlap)
    since_middle = time[:, None] - (np.cumsum(plan.slots) - plan.slots / 2)
    since_onset = np.maximum(1 + since_middle * SIGMA / spread, 1e-9)  # (t - t0) / exp(mu)
    done = np.interp(np.log(since_onset) / SIGMA, _Z, _PHI)

    chords = np.diff(plan.targets, prepend=plan.targets[0])
    turns = np.where(np.abs(plan.turns) < 1e-4, 1e-4, plan.turns)  # a straight move would divide by zero
    travelled = chords * (np.exp(1j * turns * done) - 1) / (np.exp(1j * turns) - 1)

    lifted = (np.abs(since_middle) <= plan.slots / 2)[:, plan.in_air].any(axis=1)
    return plan.targets[0] + travelled.sum(axis=1), np.asarray(~lifted)


def _vary(plan: Plan, rng: Generator, error: float) -> Plan:
    """The plan as it comes out this time. An error of 1 is the writer's own."""
    count = len(plan.slots)
    chords = np.diff(plan.targets, prepend=plan.targets[0])
    miss = (rng.normal(size=count) + 1j * rng.normal(size=count)) * (0.025 + 0.03 * np.abs(chords) ** 0.7)
    order = np.arange(count, dtype=float)
    wander = 0.13 * _drift(rng, order, 7) + 0.07j * _drift(rng, order, 9)
    targets = plan.targets + error * (miss + wander)
    targets += error * targets.imag * complex(rng.normal(0, 0.04), rng.normal(0, 0.045))  # slant and height
    return replace(
        plan,
        targets=targets * np.exp(1j * rng.normal(0, 0.025)),
        turns=plan.turns + rng.normal(0, 0.08 * error, count),
        slots=plan.slots * rng.lognormal(0, 0.07, count) * rng.uniform(0.9, 1.1),
        overlap=plan.overlap * rng.uniform(0.95, 1.05),
    )


def _imitate(plan: Plan, rng: Generator) -> Plan:
    """A forger draws instead of writing: move by move at an even speed, stopping to look at the model."""
    copy = _vary(plan, rng, error=rng.uniform(2.6, 3.4))
    own_slant = rng.choice([-1, 1]) * rng.uniform(0.1, 0.25)
    targets = copy.targets + own_slant * copy.targets.imag

    count = len(plan.slots)
    slots = (np.abs(np.diff(targets, prepend=targets[0])) + 0.5) ** 0.65 * rng.lognormal(0, 0.15, count)
    slots[rng.random(count) < 0.1] *= 1.8  # hesitations
    slots *= rng.uniform(1.6, 2.4) * plan.slots.sum() / slots.sum()
    return replace(copy, targets=targets, slots=slots, overlap=plan.overlap * rng.uniform(0.65, 0.85))


def _pressure(path: Points, plan: Plan, time: Floats, hand: Generator) -> Floats:
    """A hand's own level and pattern from move to move, heavier on the downstrokes."""
    level = hand.uniform(0.45, 0.7)
    pattern = level + 0.09 * _drift(hand, np.arange(len(plan.slots), dtype=float), 3)
    velocity = np.gradient(path)
    downwards = -velocity.imag / (np.abs(velocity) + 2)
    return np.asarray(np.interp(time, np.cumsum(plan.slots), pattern) + 0.14 * downwards)


def _drift(rng: Generator, along: Floats, step: float) -> Floats:
    """Slow noise of about unit size: a new random value every step, joined by straight lines."""
    knots = np.arange(0, along[-1] + step, step)
    return np.asarray(np.interp(along, knots, rng.normal(size=len(knots))))


def on_paper(ink: Ink, *, seed: int = 0) -> Scan:
    """In ballpoint, scanned. The seed alone chooses the paper and the pen, so that they never give a forgery away."""
    rng = np.random.default_rng(seed)
    tone, pen_width, pen_darkness = rng.uniform([238, 1.7, 0.78], [251, 2.4, 0.92])
    grain = cv2.GaussianBlur(rng.standard_normal((HEIGHT, WIDTH), dtype=np.float32), (3, 3), 0.7)
    shading = cv2.resize(rng.normal(0, 1.2, (3, 5)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)

    # The ball skips over the grain, so the line is mottled too.
    absorbed = _coverage(ink, pen_width) * pen_darkness * (1 + 0.12 * grain)
    pixels = (tone + shading + 3 * grain) * (1 - absorbed)
    return Scan(np.clip(pixels, 0, 255).astype(np.uint8), name=ink.name, synthetic=True)


def _coverage(ink: Ink, pen_width: float) -> Floats:
    """How much ink each pixel gets, from 0 to 1: more where the pen is pressed hard or moves slowly."""
    page = np.array([WIDTH, HEIGHT])
    low, high = ink.points.min(axis=0), ink.points.max(axis=0)
    shrink = max(1.0, *((high - low) / (page - 2 * _MARGIN)))
    points = (ink.points - (low + high) / 2) / shrink + page / 2

    pressure = np.full(len(points), 0.6) if ink.pressure is None else ink.pressure / max(1.0, ink.pressure.max())
    canvas = np.zeros((HEIGHT * _OVERSAMPLING, WIDTH * _OVERSAMPLING), np.uint8)
    for stroke in ink.strokes():
        curve = cv2.resize(points[stroke], (2, len(stroke) * _PIECES_PER_SAMPLE), interpolation=cv2.INTER_LANCZOS4)
        corners = np.rint(curve * _OVERSAMPLING * 2**_SUBPIXEL_BITS).astype(np.int32)
        step = np.linalg.norm(np.diff(points[stroke], axis=0, append=points[stroke[-1:]]), axis=1)
        flow = np.clip(0.5 + 0.75 * pressure[stroke] - 0.15 * np.tanh(step / 15), 0, 1)
        for sample, amount in enumerate(flow.tolist()):
            piece = corners[sample * _PIECES_PER_SAMPLE : (sample + 1) * _PIECES_PER_SAMPLE + 1]
            thickness = round(pen_width * _OVERSAMPLING * amount)
            cv2.polylines(canvas, [piece], False, (255 * amount,), thickness, cv2.LINE_8, _SUBPIXEL_BITS)
    scanned = cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(scanned, (3, 3), 0.5) / 255)
