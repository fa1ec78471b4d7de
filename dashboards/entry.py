"""The script that Streamlit runs. A script cannot import relatively, so it only calls the app."""

from sparring.dashboards.app import main

main()
