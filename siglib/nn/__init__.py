"""How a network runs: on NumPy for a check, and on torch, on some device, for training."""
