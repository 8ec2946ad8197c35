"""A plan as a planner and the drivers need it: a stop sheet, a summary, GeoJSON and a page.

Nothing is imported here, so that a command can reserve the files' names at once.
"""

SOLUTION, STOP_SHEET, SUMMARY = ".sol", ".stops.csv", ".summary.csv"
GEOJSON, PAGE = ".geojson", ".html"
PLAN_SUFFIXES = (SOLUTION, STOP_SHEET, SUMMARY, GEOJSON, PAGE)
