"""Unit War: one hand of poker with a real number for a card."""
