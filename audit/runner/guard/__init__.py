"""The folder that is put on PYTHONPATH, so that every Python which a trial starts is guarded too."""
