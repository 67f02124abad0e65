"""The parts of MjSimBatch: its threads, its storage and its renderer."""
