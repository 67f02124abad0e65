class Framebuffers:
    max_size: int
    allocations: int
