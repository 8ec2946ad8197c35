"""Reading CSV sheets: orders, a fleet, matrices, and the stop sheet of an earlier plan.

Names, clock times and latitudes become node numbers, minutes and kilometres here.
"""
