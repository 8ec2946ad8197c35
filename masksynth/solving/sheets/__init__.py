"""A plan as a planner and the drivers need it: a stop sheet, GeoJSON and a page.

Nothing is imported here, so that a command can reserve the files' names at once.
"""

STOP_SHEET, GEOJSON, PAGE = ".stops.csv", ".geojson", ".html"
