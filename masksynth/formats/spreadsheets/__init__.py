"""Reading CSV files and workbooks: orders, a fleet, matrices, and an earlier plan's stop sheet.

Names, clock times and latitudes become node numbers, minutes and kilometres here.
"""
