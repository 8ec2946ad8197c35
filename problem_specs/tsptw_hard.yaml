# One route on which every window is narrow. No quick mask is exact, so masks are graded by how few
# rollouts die. The generator knows a solution, which a mask may never block.
name: tsptw_hard
base: tsptw
generator: tsptw_hard_generator.py
min_completeness: 1
max_dead_end_rate: 1
max_random_dead_end_rate: 0.85
