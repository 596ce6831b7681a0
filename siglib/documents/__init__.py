"""Signatures on whole pages: finding them, and lifting them off whatever else is there."""
