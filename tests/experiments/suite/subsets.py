"""Source that level 5's references share: dynamic programs over the subsets of a few customers."""

SUBSETS = '''
def last_few(waiting, most):
    """For each count up to `most`: the rows with so many waiting, and those customers."""
    left = waiting.sum(1)
    counts = left[(left > 0) & (left <= most)].unique().tolist()
    groups = [((left == count).nonzero()[:, 0], count) for count in counts]
    return [(rows[:, None], waiting[rows].nonzero()[:, 1].view(-1, k)) for rows, k in groups]


def subset_sums(values):
    """[rows, k] -> [2**k, rows]. A subset's number has a bit for each member."""
    sums = torch.zeros(1, len(values), dtype=values.dtype)
    for column in values.T:
        sums = torch.cat([sums, sums + column])
    return sums


def layers(k):
    """The subsets of k customers by their size, from 1 on."""
    sizes = subset_sums(torch.ones(1, k, dtype=torch.long))[:, 0]
    return [(sizes == size).nonzero()[:, 0] for size in range(1, k + 1)]


def all_but_one(k):
    return 2**k - 1 - 2 ** torch.arange(k)


def most_marks(marked, k):
    """[rows, k]: the most marked sets on a way from all but that customer down to nobody."""
    most = torch.zeros(marked.shape, dtype=torch.uint8)
    for layer in layers(k)[:-1]:
        best = most.index_select(0, layer ^ 1)  # a larger set still has 0
        for member in range(1, k):
            best = torch.maximum(best, most.index_select(0, layer ^ 2**member))
        most[layer] = best + marked[layer]
    return most[all_but_one(k)].T


def latest_starts(among, opens, closes):
    """[2**k, k, rows]: how late a member may begin, if the rest of its subset follows in time."""
    k, rows = closes.shape
    latest = torch.full((2**k, k, rows), -torch.inf, dtype=closes.dtype)
    latest[2 ** torch.arange(k), torch.arange(k)] = closes
    for layer in layers(k)[1:]:
        for first in range(k):
            sets = layer[layer & 2**first > 0]
            time = (latest.index_select(0, sets - 2**first) - among[first]).amax(1)
            time = torch.minimum(time, closes[first])
            latest[sets, first] = time.masked_fill(time < opens[first], -torch.inf)
    return latest
'''
