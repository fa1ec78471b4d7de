from .api import Result as Result
from .api import evolve as evolve
from .api import resume as resume
from .api import run_file as run_file
from .api import tournament as tournament
