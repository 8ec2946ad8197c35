import torch

from urs_core.tours.rows import all_in_row, any_in_row, best_in_row


def test_flags_are_reduced_also_in_a_slice():
    flags = torch.tensor([[1, 0, 0], [0, 0, 1], [0, 1, 1]], dtype=torch.bool)[:, 1:]
    assert any_in_row(flags).tolist() == [False, True, True]
    assert all_in_row(flags).tolist() == [False, False, True]


def test_a_tie_goes_to_the_first_node():
    best = best_in_row(torch.tensor([[1.0, 3, 3], [-1e9, -1e9, -1e9]]))
    assert (best.tolist(), best.dtype) == ([1, 0], torch.long)
