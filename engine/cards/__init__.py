"""The 52-card deck: notation, hand strength, ranges and equity."""
