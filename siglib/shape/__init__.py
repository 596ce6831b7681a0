"""The shape of a line, whether it was scanned or drawn."""
