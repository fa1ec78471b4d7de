"""The pokers that are small enough to solve. They share their betting, dealing and views."""
