"""Online signatures: from timed points to an evenly sampled track, and the cost of aligning two."""
