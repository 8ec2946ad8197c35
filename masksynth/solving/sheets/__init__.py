"""A plan as a planner and the drivers need it: a stop sheet, GeoJSON and a page.

Nothing is imported here, so that a command can reserve the files' names at once.
"""

SOLUTION, STOP_SHEET, GEOJSON, PAGE = ".sol", ".stops.csv", ".geojson", ".html"
