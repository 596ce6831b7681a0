"""Commands that fit what ships and measure accuracy, speed and memory."""
