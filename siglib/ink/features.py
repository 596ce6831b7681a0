"""How the pen moved, as series that do not depend on size, position or device."""

import numpy as np

from siglib.signature import Floats

CHANNELS = ("x", "y", "speed", "heading x", "heading y", "turning", "speeding up", "swerving")
UPSIDE_DOWN = np.array([1, -1, 1, 1, -1, -1, 1, -1], np.float32)[:, None]  # each channel's sign once y is reversed


def speed(points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.gradient(points, axis=0), axis=1))


def movement_channels(points: Floats) -> Floats:
    """(8, samples) in the order of CHANNELS, each with mean 0 and deviation 1."""
    pace = speed(points)
    # The heading fades out as the pen stops, where it would be noise.
    heading_x, heading_y = np.gradient(points, axis=0).T / (pace + 0.05 * pace.mean())
    turning = heading_x * np.gradient(heading_y) - heading_y * np.gradient(heading_x)
    channels = np.array([*points.T, pace, heading_x, heading_y, turning, np.gradient(pace), pace * turning])
    channels -= channels.mean(axis=1, keepdims=True)
    deviation = channels.std(axis=1, keepdims=True)
    return (channels / np.where(deviation > 0, deviation, 1)).astype(np.float32)
