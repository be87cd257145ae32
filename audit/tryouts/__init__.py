"""`audit try`: testing a draft on the record, before it is filed."""
