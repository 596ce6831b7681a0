"""Whose signature each file of a folder or zip is, and whether it is genuine."""
