from mjsim.batch import MjSimBatch
from mjsim.envs._episodes import Episodes
from mjsim.envs._options import Options
from mjsim.envs._recipe import Recipe

class NativeEpisodes(Episodes):
    def __init__(self, batch: MjSimBatch, task: Recipe, options: Options) -> None: ...
