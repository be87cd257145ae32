"""What every component must pass. Call these from a plug-in's own tests."""

from audit.testing.formats import check_format
from audit.testing.methods import check_method
from audit.testing.sources import check_source

__all__ = ["check_format", "check_method", "check_source"]
