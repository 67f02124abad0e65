"""Environments behind other libraries' interfaces."""
