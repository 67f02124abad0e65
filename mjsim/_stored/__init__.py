"""What outlives a process: saved states, and the formats and names that pickles hold."""

from mjsim._stored import moves  # noqa: F401 (old pickles need its finder)
