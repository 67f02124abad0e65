"""Checked reading of what a model holds for drawing, which all back ends share."""
