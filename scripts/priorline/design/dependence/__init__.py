"""Levels and rows that are not independent: related by a matrix or a tree, or following each other in time."""
