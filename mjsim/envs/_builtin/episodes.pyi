from mjsim.batch import MjSimBatch
from mjsim.envs._builtin.spec import TaskSpec
from mjsim.envs._episodes import Episodes
from mjsim.envs._options import Options

class BuiltinEpisodes(Episodes):
    def __init__(self, batch: MjSimBatch, task: TaskSpec, options: Options) -> None: ...
