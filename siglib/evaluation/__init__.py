"""Error rates, calibration, and a dataset's audit. A higher score always means more likely genuine."""
