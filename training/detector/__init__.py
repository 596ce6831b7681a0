"""The signature detector and the extractor: what they learn from, their networks, and their training."""
