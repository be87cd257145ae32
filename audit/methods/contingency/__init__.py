"""Tests of tables of counts."""
