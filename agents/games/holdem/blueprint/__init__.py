"""The blueprint for heads-up no-limit hold'em: its abstraction, its training, its play and its re-solving."""
