"""From a course system's download and a roster to each student's bot."""
