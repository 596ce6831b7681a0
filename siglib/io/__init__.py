"""Bytes to Scan, Ink or pages (`decoding`); folders, zips and lists of files; the layouts of datasets."""
