"""What every component must pass. Call these from a plug-in's own tests."""

from audit.testing.methods import check_method

__all__ = ["check_method"]
