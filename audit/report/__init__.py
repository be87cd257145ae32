"""What readers see: the failure ledger, tables, plots, the report and registry forms."""
