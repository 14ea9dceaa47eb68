"""Draws diasolve's result files as one self-contained HTML page."""
