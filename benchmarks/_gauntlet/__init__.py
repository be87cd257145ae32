"""Puts every registered method through worlds in which its claims are false. See docs/explanation/calibration.md."""
