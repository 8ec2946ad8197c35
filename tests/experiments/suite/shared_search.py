"""Source that three reference masks share: a bounded search for all solutions of each row."""

SEARCH = '''
LARGEST, WIDEST = 64, 1024  # nodes; partial solutions of one row


def leading(flags):
    """The places of each row's true flags, padded to one length, and which are no padding."""
    row, column = flags.nonzero().T
    counts = flags.sum(1)
    slot = torch.arange(len(row)) - (counts.cumsum(0) - counts)[row]
    places = torch.zeros(len(flags), max(int(counts.max()), 1), dtype=torch.long)
    places[row, slot] = column
    return places, torch.arange(places.shape[1]) < counts[:, None]


def narrowed(branches, row, known):
    """The branches as (parent, choice), without the rows that have too many."""
    parent, choice = branches.nonzero().T
    known = known & (torch.bincount(row[parent], minlength=len(known)) <= WIDEST)
    kept = known[row[parent]]
    return parent[kept], choice[kept], known


def exact_covers(sets, usable, items):
    """Every choice of sets [batch, sets, size] that holds each item from 1 on once.

    A cover is given as its row, and for each item the number of the set that holds it.
    """
    batch, count, size = sets.shape
    holds = torch.zeros(batch, items, count, dtype=torch.bool)
    holds = holds.scatter(1, sets.transpose(1, 2), True)
    holds[:, 0] = False
    row, alive, known = torch.arange(batch), usable, torch.ones(batch, dtype=torch.bool)
    label = torch.full((batch, items), -1, dtype=torch.int16)
    label[:, 0] = 9999
    choices = (holds & usable[:, None]).sum(2).short()
    rows, labels = [], []
    while len(row):
        least, item = choices.masked_fill(label >= 0, 9999).min(1)
        done = least == 9999
        rows.append(row[done])
        labels.append(label[done])
        parent, chosen, known = narrowed(alive & holds[row, item] & ~done[:, None], row, known)
        row, alive = row[parent], alive[parent]
        members = sets[row, chosen]
        label = label[parent].scatter(1, members, chosen.short()[:, None].expand(-1, size))
        lost = holds[row, members[:, 0]]
        for place in range(1, size):
            lost = lost | holds[row, members[:, place]]
        child, gone = (lost & alive).nonzero().T
        alive, choices = alive & ~lost, choices[parent]
        spots = (child[:, None] * items + sets[row[child], gone]).flatten()
        choices.view(-1).index_add_(0, spots, torch.full_like(spots, -1, dtype=torch.int16))
    return torch.cat(rows), torch.cat(labels), known


def packed(row, label, known):
    """The state: each row's solutions, and which of them agree with the moves so far."""
    room = 512 if 20 < label.shape[1] <= LARGEST else 32
    counts = torch.bincount(row, minlength=len(known))
    known = known & (counts <= room)
    row, label, counts = row[known[row]], label[known[row]], counts * known
    row, order = row.sort(stable=True)
    slot = torch.arange(len(row)) - (counts.cumsum(0) - counts)[row]
    labels = torch.zeros(len(known), room, label.shape[1], dtype=torch.int16)
    labels[row, slot] = label[order].short()
    alive = torch.arange(room) < counts[:, None]
    return {"labels": labels, "alive": alive, "known": known[:, None]}


def unknown(per_node):
    known = torch.zeros(len(per_node), dtype=torch.bool)
    return packed(torch.zeros(0, dtype=torch.long), per_node[:0], known)


def at(state, node):
    return state["labels"][torch.arange(len(node)), :, node[:, 0]]


def regrouped(state, previous, current, visited):
    row, slot = state["alive"].nonzero().T
    label, before, now = state["labels"][row, slot], previous[row], current[row]
    mates = label == label.gather(1, before)
    complete = ~(mates & ~visited[row])[:, 1:].any(1, keepdim=True)
    agrees = torch.where(now == 0, complete, (before == 0) | mates.gather(1, now))
    return {**state, "alive": state["alive"].index_put((row, slot), agrees[:, 0])}


def by_groups(state, current, waiting, is_depot, at_depot):
    """The moves of the solutions that are left, where their labels stand for routes."""
    row, slot = state["alive"].nonzero().T
    label = state["labels"][row, slot]
    mates = (label == label.gather(1, current[row])) & waiting[row]
    moves = torch.where(is_depot[row], ~mates.any(1, keepdim=True), mates)
    votes = torch.zeros_like(waiting, dtype=torch.int32).index_add(0, row, moves.int())
    return (votes > 0) | at_depot | ~state["known"]
'''
