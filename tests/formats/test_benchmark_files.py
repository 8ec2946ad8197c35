import json

import numpy as np
import pytest

from masksynth.errors import InputError
from masksynth.formats.instances import read_instance
from masksynth.formats.rounding import Rounding
from tests.support.instance_files import (
    ATSP,
    CORDEAU,
    CVRP,
    INSTANCES,
    SAVED_FORMS,
    SOLOMON,
    VRPB,
    write,
)
from urs_core.problem.variants import variant


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_instance(write(tmp_path, "my file.txt", text), **options)


def tsp(metric, *points):
    rows = "".join(f"{n} {' '.join(map(str, point))}\n" for n, point in enumerate(points, start=1))
    head = f"TYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: {metric}"
    return f"{head}\nNODE_COORD_SECTION\n{rows}"


def with_keywords(text, keywords):
    return text.replace("NODE_COORD_SECTION", f"{keywords}\nNODE_COORD_SECTION")


def test_cvrplib(read):
    file = read(CVRP)
    assert file.problem == variant("cvrp")
    assert file.instance["distance_matrix"][0] == [0, 10, 21, 10, 20]
    assert (file.instance["demand"], file.instance["capacity"]) == ([0, 5, 5, 4, 6], 10)
    assert not file.euclidean


def test_backhauls_have_priority(read):
    file = read(VRPB)
    assert file.problem == variant("cvrpbp")
    assert file.instance["demand"] == [0, 5, 5, 4, -6]


def test_solomon_cuts_distances_to_one_decimal_and_keeps_decimal_values(read):
    file = read(SOLOMON)
    assert file.problem == variant("cvrptw")
    assert file.instance["distance_matrix"][0] == [0, 2.2, 4.9]
    assert file.instance["service_time"] == [0, 1.5, 1]
    assert file.instance["time_windows"] == [[0, 100], [0, 10], [20, 30]]
    assert file.instance["max_vehicles"] == 2


def test_cordeau_puts_depots_first_and_does_not_round(read):
    file = read(CORDEAU)
    instance = file.instance
    assert file.problem == variant("mdcvrp").with_constraints("duration_limit")
    assert instance["coordinates"] == [[0, 0], [10, 0], [1, 0], [9, 1], [9, -1]]
    assert instance["distance_matrix"][1][3] == 2**0.5
    assert (instance["max_vehicles_per_depot"], instance["duration_limit"]) == (1, 40)
    assert read(CORDEAU.replace("40 10", "0 10")).problem == variant("mdcvrp")


def test_cordeau_with_time_windows(read):
    file = read(
        "6 1 1 2\n0 9\n0 9\n1 1 0 2 5 1 2 1 2 3 7\n2 0 0 0 0 0 0 0 50\n3 5 0 0 0 0 0 0 60\n"
    )
    assert file.problem == variant("mdcvrptw")
    assert file.instance["time_windows"] == [[0, 50], [0, 60], [3, 7]]


def test_a_full_matrix_may_wrap_anywhere_and_its_diagonal_is_ignored(read):
    file = read(ATSP)
    assert file.problem == variant("atsp")
    assert file.instance["distance_matrix"] == [[0, 1, 2], [2, 0, 1], [1, 2, 0]]


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_triangular_matrices(read, layout, weights):
    file = read(
        "TYPE: TSP (a remark)\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
        f"EDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n{weights}"
    )
    expected = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    assert (file.problem, file.instance["distance_matrix"]) == (variant("tsp"), expected)


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("EUC_2D", (1.5, 2), 3),  # 2.5 rounds up, not to the even number
        ("EUC_2D", (1, 1), 1),
        ("CEIL_2D", (1, 1), 2),
        ("CEIL_2D", (3, 4), 5),
        ("FLOOR_2D", (2, 2), 2),
        ("FLOOR_2D", (0.6, 0.8), 1),
        ("EUC_3D", (2, 3, 6), 7),
        ("EUC_3D", (1, 1, 1), 2),
        ("CEIL_3D", (1, 1, 2), 3),
        ("FLOOR_3D", (1, 1, 1), 1),
        ("EXACT_3D", (1, 1, 1), 3**0.5),
        ("MAN_3D", (1, -2, 3.5), 7),
        ("MAX_3D", (1, -2, 3.4), 3),
        ("ATT", (30, 10), 10),
        ("ATT", (30, 11), 11),
        ("MAN_2D", (3, -4), 7),
        ("MAX_2D", (3, -4), 4),
        ("GEO", (0, 1.30), 167),  # a degree and a half along the equator, at 111.3 km each
        ("GEO", (-1.30, 0), 167),
    ],
)
def test_metrics(read, metric, point, distance):
    matrix = read(tsp(metric, [0] * len(point), point)).instance["distance_matrix"]
    assert matrix == [[0, distance], [distance, 0]]


def test_rounding_can_be_chosen_and_follows_a_decimal_cost_in_the_comment(read):
    assert read(CVRP, rounding=Rounding.NONE).instance["distance_matrix"][0][1] == 101**0.5
    decimal = CVRP.replace("four customers: 2 per truck", "81.51")
    assert read(decimal).euclidean
    assert "not rounded" in read(decimal).notes[0]
    rounded = read(decimal, rounding=Rounding.NEAREST)
    assert (rounded.instance["distance_matrix"][0][1], rounded.notes) == (10, ())


def test_distance_limits_the_duration_only_with_service(read):
    assert read(with_keywords(CVRP, "DISTANCE : 50")).problem == variant("cvrpl")
    file = read(with_keywords(CVRP, "DISTANCE : 50\nSERVICE_TIME : 2"))
    assert file.problem == variant("cvrp").with_constraints("duration_limit")
    assert file.instance["service_time"] == [0, 2, 2, 2, 2]


def test_vrplib_time_windows_fleet_and_open_routes(read):
    windows = "".join(f"{number} 0 99\n" for number in range(1, 6))
    text = with_keywords(CVRP, f"VEHICLES: 3\nTIME_WINDOW_SECTION\n{windows}")
    file = read(text.replace("TYPE : CVRP", "TYPE : OVRPTW"))
    assert (file.problem, file.instance["max_vehicles"]) == (variant("ocvrptw"), 3)


def test_rows_are_placed_by_their_numbers(read):
    assert read(CVRP.replace("4 4\n5 6", "5 6\n4 4")).instance == read(CVRP).instance


def test_a_depot_elsewhere_moves_to_the_front(read):
    text = CVRP.replace("1 0\n2 5\n3 5", "1 3\n2 5\n3 0").replace(
        "SECTION\n1\n-1", "SECTION\n3\n-1"
    )
    file = read(text)
    assert file.instance["demand"] == [0, 3, 5, 4, 6]
    assert file.instance["coordinates"][:2] == [[20, 5], [0, 0]]
    assert "renumbered" in file.notes[0]


def test_a_spec_overrides_the_variant_and_says_what_it_leaves_out(read):
    file = read(SOLOMON, problem=variant("ocvrp"))
    assert file.problem == variant("ocvrp")
    assert file.notes == ("the spec does not use the file's time_windows, service_time",)
    assert read(CVRP, problem=variant("tsp")).instance["depots"] == 0


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("name", INSTANCES)
def test_files_as_people_save_them(read, name, form):
    clean, saved = read(INSTANCES[name]), read(SAVED_FORMS[form](INSTANCES[name]))
    assert (saved.problem, saved.instance) == (clean.problem, clean.instance)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (CVRP, "DIMENSION : 5", "DIMENSION : 2000000000", "DIMENSION .* limit of 5,000"),
        (CVRP, "DIMENSION : 5", "DIMENSION : 6", "lists 5 nodes, but DIMENSION is 6"),
        (CVRP, "DIMENSION : 5", "DIMENSION : 4", "lists 5 nodes, but DIMENSION is 4"),
        (CVRP, "CAPACITY : 10\n", "", "CAPACITY is missing"),
        (CVRP, "CAPACITY : 10", "CAPACITY : 10\nCAPACITY : 9", "line 7: CAPACITY is given twice"),
        (CVRP, "CAPACITY", "CAPACTY", "did you mean 'CAPACITY'"),
        (CVRP, "CAPACITY : 10", "VEHICLES_MAX_STOPS: 9", "'VEHICLES_MAX_STOPS' is not modelled"),
        (CVRP, "DEPOT_SECTION", "FIXED_EDGES_SECTION", "'FIXED_EDGES_SECTION' is not modelled"),
        (CVRP, "TYPE : CVRP", "TYPE : HCP", "TYPE 'HCP' is not modelled"),
        (CVRP, "TYPE : CVRP", "TYPE : VRPTW", "TIME_WINDOW_SECTION is missing"),
        (CVRP, "TYPE : CVRP", "TYPE : TSP", "CAPACITY does not belong"),
        (CVRP, "EUC_2D", "XRAY1", "'XRAY1' is not modelled"),
        (CVRP, "2 10 1", "2 nan 1", "line 9: .*'nan' is not a finite"),
        (CVRP, "2 10 1", "2 10,5 1", "line 9: .*decimals with a point"),
        (CVRP, "2 10 1", "3 10 1", "node number 3 twice"),
        (CVRP, "2 10 1", "7 10 1", "no row for node number 2"),
        (CVRP, "4 4", "4 -4", "demand of node number 4 is negative"),
        (CVRP, "1\n-1", "9\n-1", "DEPOT_SECTION must list"),
        (CVRP, "DEPOT_SECTION\n1\n-1\nEOF\n", "", "DEPOT_SECTION is missing.*cut off"),
        (CVRP, "EOF\n", "EOF\n" + CVRP, "text after EOF"),
        (VRPB, "4 0\n5 6", "4 1\n5 6", "both a delivery and a pickup"),
        (ATSP, " 2 9999\n", "\n", "has 7 values.*needs 9"),
        (ATSP, " 2 9999\n", " 2 9999 4\n", "more values than expected"),
        (ATSP, "9999 1 2 2", "9999 -1 2 2", r"distance_matrix\[0\]\[1\] is -1"),
        (SOLOMON, "30          1\n", "", "line 12: CUSTOMER needs 7 values"),
        (SOLOMON, "    2      4.5", "    3      4.5", "CUST NO. is 3, but 2 comes next"),
        (SOLOMON, "20        30", "30        20", "closes before it opens"),
        (CORDEAU, "2 1 3 2", "1 1 3 2", "type 1 is not modelled"),
        (CORDEAU, "2 1 3 2", "6 1 3 2", "node 1 needs 11 values"),
        (CORDEAU, "2 1 3 2", "2 1 2000000000 2", "limit of 5,000"),
        (CORDEAU, "2 1 3 2", "2 1 2 2", "there are more"),
        (CORDEAU, "10\n40 10", "10\n41 10", "differs by depot"),
        (CORDEAU, "5 10 0 0 0 0 0\n", "", "ends before node 5"),
        ("a,b\n1,2\n", "", "", "not a JSON, TSPLIB, VRPLIB, Solomon or Cordeau"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_faults_name_the_file_and_the_cause(read, text, old, new, message):
    assert old in text
    with pytest.raises(InputError, match=rf"my file\.txt: .*{message}"):
        read(text.replace(old, new))


def test_vrplib_agrees_on_what_it_reads_correctly(read, tmp_path):
    import vrplib

    theirs = vrplib.read_instance(write(tmp_path, "tiny.vrp", CVRP))
    ours = read(CVRP, rounding=Rounding.NONE).instance
    np.testing.assert_allclose(ours["distance_matrix"], theirs["edge_weight"], atol=1e-9)
    assert ours["demand"] == theirs["demand"].tolist()


@pytest.mark.parametrize("title", ["Monday deliveries", "# run 3: final", "2026 Müller & Söhne"])
@pytest.mark.parametrize("text", [CVRP, ATSP, SOLOMON, CORDEAU], ids=["vrp", "atsp", "sol", "cor"])
def test_a_title_changes_nothing(read, title, text):
    assert read(f"{title}\n\n{text}").instance == read(text).instance


@pytest.mark.parametrize("line", ["STOPS 3", "STOPS : few", "MAX_STOPS three"])
def test_a_first_line_that_may_be_a_rule_is_not_taken_for_a_title(read, line):
    with pytest.raises(InputError, match=r"STOPS' is not modelled"):
        read(f"{line}\n{CVRP}")


def test_points_in_space_can_be_left_unrounded_and_are_drawn_from_above(read):
    file = read(tsp("EUC_3D", (0, 0, 0), (1, 2, 3)), rounding=Rounding.NONE)
    assert (file.instance["distance_matrix"][0][1], file.positions) == (14**0.5, [[0, 0], [1, 2]])
    with pytest.raises(InputError, match=r"needs 4 values \(node number, x, y, z\)"):
        read(tsp("EUC_3D", (0, 0), (1, 2)))


@pytest.mark.parametrize(("name", "distance"), [("C1_10_1", 20.6), ("rc208", 20.6), ("tiny", 21)])
def test_rounding_under_time_windows_follows_the_known_sets_and_is_noted(read, name, distance):
    windows = "".join(f"{number} 0 99\n" for number in range(1, 6))
    text = with_keywords(CVRP, f"TIME_WINDOW_SECTION\n{windows}").replace("tiny", name)
    file = read(text)
    assert file.instance["distance_matrix"][0][2] == distance
    assert "--round" in file.notes[0]
    assert read(text, rounding=Rounding.NEAREST).notes == ()


@pytest.mark.parametrize(
    ("points", "noted"),
    [
        ([(-2.24, 53.48), (-0.13, 51.51)], True),
        ([(1.35, 103.82), (1.29, 103.85)], True),
        ([(-122.42, 37.77), (-74.01, 40.71), (-80.19, 25.76)], True),
        ([(0.91, 0.83), (0.95, 0.88)], False),
        ([(40, 50), (45, 68)], False),
        ([(4.1, 10.7), (-60.2, 33.5), (70.5, -8.25)], False),
        ([(120.5, 130.5), (121.5, 131.5)], False),
    ],
)
def test_coordinates_that_look_like_degrees_get_a_note(read, points, noted):
    data = {"variant": "tsp", "coordinates": points}
    for text in (json.dumps(data), tsp("EUC_2D", *points)):
        assert any("look like degrees" in note for note in read(text).notes) == noted
    assert read(tsp("GEO", *points)).notes == ()
    matrix = np.ones((len(points), len(points))).tolist()
    assert read(json.dumps(data | {"distance_matrix": matrix})).notes == ()


def test_degrees_are_refused_where_they_would_be_taken_for_minutes(read):
    points = np.array([(-2.24, 53.48), (-0.13, 51.51)])
    day = {"variant": "tsptw", "time_windows": [[0, 600], [0, 30]], "service_time": [0, 5]}
    with pytest.raises(InputError, match=r"look like degrees.*subtract the depot's"):
        read(json.dumps(day | {"coordinates": points.tolist()}))
    assert read(json.dumps(day | {"coordinates": (points - points[0]).tolist()})).notes == ()
