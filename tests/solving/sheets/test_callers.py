"""What `solve` and `check` hand to the sheets."""

import pytest

from masksynth import check
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.plan_files import rows

ORDERS = "id,x,y,demand,capacity\nD,0,0,,5\nA,3,4,2,\n"


def test_solve_writes_its_sheets_under_the_users_spec(tmp_path):
    write(tmp_path, "cost.py", "def cost(instance, route):\n    return 1.5\n")
    spec = write(tmp_path, "s.yaml", "base: cvrp\ncost: cost.py\nown_timetable: true\n")
    options = "--spec", spec, "--iterations", 9, "--threads", 1, "--out", tmp_path, "--json"
    result = masksynth("solve", write(tmp_path, "day.csv", ORDERS), *options)
    (row,) = rows(tmp_path, "day.summary.csv")
    assert (row["spec_cost"], row["start"]) == ("1.5", "")
    assert float(row["cost"]) == pytest.approx(result.json["objective"])


def test_check_writes_sheets_from_python(tmp_path):
    plan = write(tmp_path, "day.stops.csv", "route,id,Paid\n1,A,yes\n")
    result = check(write(tmp_path, "day.csv", ORDERS), plan, out=tmp_path)
    assert [row["Paid"] for row in rows(tmp_path)] == ["", "yes", ""]
    assert result.notes == (f"the earlier {plan} is kept as day.stops.earlier-1.csv",)
