"""Offers nothing to Python code."""
