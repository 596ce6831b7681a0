"""Every command that writes into data/."""
