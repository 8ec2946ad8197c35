"""The pickups and deliveries that the column `pickup_id` joins."""

from masksynth.formats.spreadsheets import cells
from masksynth.formats.spreadsheets.table import SheetTable


def pairs_in(
    table: SheetTable, ids: list[str], orders: range, demand: list[float]
) -> list[list[int]]:
    """Each delivery's row names its pickup. Either row may give `demand`, and both get it."""
    node_of = {name: node for node, name in enumerate(ids) if node in orders}
    column, partner = table.column("pickup_id"), dict[int, int]()
    for delivery, cell in enumerate(column):
        if not cell.text:
            continue
        pickup = cells.node(cell, node_of, "an order")
        if column[pickup].text or pickup in partner or delivery not in orders:
            raise cell.error("each shipment needs two rows of its own, a pickup and a delivery")
        amounts = {abs(demand[pickup]), abs(demand[delivery])}
        if len(amounts - {0}) > 1:
            raise table.column("demand")[delivery].error(
                f"it differs from the demand of its pickup, in row {column[pickup].row.number}"
            )
        partner[pickup], demand[pickup], demand[delivery] = (
            delivery,
            -max(amounts),
            max(amounts),
        )
    for node in sorted({*node_of.values()} - {*partner, *partner.values()}):
        raise column[node].error("it is blank, and no delivery names this row as its pickup")
    return [list(pair) for pair in partner.items()]
