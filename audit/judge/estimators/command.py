from audit.judge.estimators.python import compute

__all__ = ["compute"]
