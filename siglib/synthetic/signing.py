"""One act of signing, by the writer or by a forger."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from siglib.signature import Floats, Ink
from siglib.synthetic.lognormal import Plan, Points, trace
from siglib.synthetic.writer import habitual_plan

SAMPLE_RATE = 100  # Hz


def sign(writer: int, attempt: int, *, forged: bool = False, seed: int = 0) -> Ink:
    """An invented writer's signature, or a forgery of it. Each seed has its own writers, each forgery its forger."""
    habits = np.random.default_rng([seed, writer])
    rng = np.random.default_rng([seed, writer, attempt, 1 + forged])
    plan = habitual_plan(habits)
    scale = habits.uniform(460, 560) / np.ptp(plan.targets.real) * rng.lognormal(0, 0.035)
    plan = _imitate(plan, rng) if forged else _vary(plan, rng, error=1.0)

    time = np.arange(0, plan.slots.sum() + 0.03, 1 / SAMPLE_RATE)
    path, touching = trace(plan, time)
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
