from .leaderboard import leaderboard as leaderboard
from .library import load_agent as load_agent
from .results import query as query
