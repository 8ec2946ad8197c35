"""A small day as sheets, and a spec for it."""

from masksynth.formats.spreadsheets.companions import Companions
from masksynth.solving.inputs import open_instance
from masksynth.specs import load_spec
from tests.support.instance_files import write

ORDERS = """\
id,type,lat,lon,demand,open,close,service,goods,note
YARD,depot,51.4500,-2.5900,,06:00,18:00,,,
007,,51.4700,-2.6100,1200,08:00,09:30,15,chilled,"Gate 2, ring"
B 2,,51.4300,-2.5500,300.5,,,10,dry,
C3,,51.5000,-2.5000,450,13:00,16:00,20,dry,
"""

FLEET = """\
name,count,capacity,fixed_cost,distance_cost,start,end,fridge
van,2,1000,40,0.5,07:00,17:00,no
cool van,1,1500,55,0.75,,,yes
"""

_COLD_SPEC = """\
base: cvrptw
checker: cold.py
attributes:
  goods: {per: customer, values: [chilled, dry]}
  fridge: {per: vehicle, values: [true, false]}
"""

_COLD_CHECKER = """\
def check(instance, routes):
    warm = [route for route in routes if not instance["vehicles"][route.vehicle]["fridge"]]
    return ["warm" for route in warm for stop in route if instance["goods"][stop] == "chilled"]
"""


def read_sheets(folder, orders, fleet=None, spec=None, **given):
    """Read sheets from their texts. `given` are the other `Companions`, with matrices as texts."""
    texts = {"vehicles": fleet} | {key: given.get(key) for key in given if key.endswith("matrix")}
    given |= {key: text and write(folder, f"{key}.csv", text) for key, text in texts.items()}
    spec = spec and load_spec(spec)
    return open_instance(write(folder, "orders.csv", orders), spec, None, Companions(**given))


def write_cold_spec(folder):
    write(folder, "cold.py", _COLD_CHECKER)
    return write(folder, "cold.yaml", _COLD_SPEC)
