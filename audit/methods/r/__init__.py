"""`r`: the study's own analysis in R."""
