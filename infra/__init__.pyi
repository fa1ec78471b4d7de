from .leaderboard import leaderboard as leaderboard
from .results import query as query
