"""All that knows robosuite. `catalog.py` lists the code of its that is recognised."""
