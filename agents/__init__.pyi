from .registry import make_agent as make_agent
