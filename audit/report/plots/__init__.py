"""Plots of recorded results. Each is laid out once, as shapes, which are then written as SVG, PDF or PNG."""
