"""Raster images, PDF pages and SVG, as Scan."""
