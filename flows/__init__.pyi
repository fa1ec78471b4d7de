from .api import Result as Result
from .api import evolve as evolve
from .api import exploit as exploit
from .api import resume as resume
from .api import run_file as run_file
from .api import solve as solve
from .api import sweep as sweep
from .api import tournament as tournament
