"""Charts, tables and sentences about results. Runs' artifacts, the dashboard's pages and the commands share them."""
