"""Source that three reference masks share: a search that linear limits prune. See polytopes.py.

The mask sets MOVES [states, kinds], WEIGHTS [limits, kinds], ENDS [goals, states] and WIDEST first.
"""

LIMITED_SEARCH = '''
KINDS, LONGEST = MOVES.shape[1], max(len(MOVES), 50)
ONE, MIX = torch.eye(KINDS), torch.tensor([pow(48271, k + 9, 2**40 - 87) for k in range(KINDS + 2)])


def heaviest():
    """[moves, goal, state, limit]: the most weight of so many moves, and at last of any number."""
    gains = WEIGHTS.T.masked_fill((MOVES < 0)[:, :, None], -torch.inf)
    most = [torch.where(ENDS[:, :, None], 0, -torch.inf).expand(-1, -1, len(WEIGHTS))]
    for _ in range(LONGEST):
        most.append((most[-1][:, MOVES] + gains).amax(2))
    return torch.stack([*most, torch.stack(most).amax(0)])


MOST = heaviest()


def hopeful(start, counts, goal):
    """[batch, kinds]: the next moves after which the search ends well, or grows too wide."""
    row, kind = ((MOVES[start] >= 0) & (counts > 0)).nonzero().T
    root, place, left = row * KINDS + kind, MOVES[start[row], kind], counts[row] - ONE[kind]
    fine = torch.zeros(counts.numel(), dtype=torch.bool)
    while len(root):
        steps = left.sum(1).long()
        most = MOST[steps.clamp(max=LONGEST + 1), goal[root // KINDS], place]
        kept = (left @ WEIGHTS.T - most).amax(1) <= 0
        fine[root[kept & (steps == 0)]] = True
        fine = fine | (torch.bincount(root[kept], minlength=len(fine)) > WIDEST)
        undecided = kept & ~fine[root]
        parent, kind = ((MOVES[place] >= 0) & (left > 0) & undecided[:, None]).nonzero().T
        root, place, left = root[parent], MOVES[place[parent], kind], left[parent] - ONE[kind]
        whole = torch.cat([root[:, None], place[:, None], left.long()], 1)
        order = (whole * MIX).sum(1).argsort()  # brings equal ones together
        whole = whole[order]
        order = torch.cat([order[:1], order[1:][(whole[1:] != whole[:-1]).any(1)]])
        root, place, left = root[order], place[order], left[order]
    return fine.view(-1, KINDS)
'''
