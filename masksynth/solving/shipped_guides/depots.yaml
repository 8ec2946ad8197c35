version: 1
spec: mdcvrp
variants: [MDCVRP, MDCVRPL, MDCVRPB, MDCVRPBL, AMDCVRP, AMDCVRPL, AMDCVRPB, AMDCVRPBL]
views: 4
allowance: 100
scales: {distance: 0.4963, load: 4.0}
provenance: 'Model-answered, by benchmarks/evolve_shipped_guides.py: refine, 2 queries, seed 0, not
  tuned afterwards. On test instances of 50 customers the gap is 5.6% with it, 11.6% without, and 52.7%
  with no network, at 82.8 units of work.'
code: |
  import torch


  PARAMETERS = {
      "regret": 22.0,
      "loss": 24.0,
      "on_the_way": 0.02,
      "straggler": 0.1357,
      "home_share": 0.5464,
      "home_bias": 1.0,
      "finish": 2.5,
      "stay": 1.805,
      "start_near": 9.036,
      "start_doubt": 0.252,
      "start_core": 4.0,
      "soften": 12.0,
      "look": 28.0,
      "price_local": 0.8,
      "price_radial": 0.95,
      "spread": 0.5,
  }


  def initial_state(route_length, distance_matrix, num_nodes):
      P = PARAMETERS
      first = torch.zeros_like(route_length)
      depots = distance_matrix.shape[1] - num_nodes
      if depots <= 1:
          return {"first": first}

      out = distance_matrix[:, :depots, :]
      back = distance_matrix[:, :, :depots].transpose(1, 2)
      two = out.topk(2, dim=1, largest=False)[0]
      near = two[:, 0]
      trip = (out + back).amin(1)
      scale = (out[:, :, depots:].mean((1, 2))[:, None] / 0.52).clamp(min=1e-6)
      closed = (back[:, 0, depots:].amax(1, keepdim=True) > 1e-9).to(first.dtype)

      # Start deep in a depot's region: either side can serve the borders later.
      core = (two[:, 1] - near) * (closed * P["start_core"] / scale)
      w_near = (closed * P["start_near"] + (1.0 - closed) * 27.0) / scale
      switch = core - w_near * near - P["stay"]

      # Each node's nearest customers, numbered without the depots.
      gaps, others = distance_matrix[:, :, depots:].topk(
          min(6, num_nodes), dim=2, largest=False)
      return {
          "first": first,
          "near": near + 1e-6,
          "trip": trip,
          "scale": scale,
          "closed": closed,
          "core": core,
          "switch": switch,
          "gaps": gaps,
          "others": others,
      }


  def update_state(state, current_node, at_depot):
      first = state["first"]
      fresh = (first < 0.5) & ~at_depot
      new = {key: state[key] for key in state}
      new["first"] = torch.where(fresh, current_node.to(first.dtype), first)
      return new


  def guide_nodes(allowed, logits, state, visited, is_depot, at_depot,
                  distance_from_depot, distance_from_current, distance_home,
                  distance_matrix, current_node, num_nodes, demands,
                  current_capacity, capacity):
      P = PARAMETERS
      B, N = logits.shape
      depots = N - num_nodes
      if depots <= 1 or num_nodes < 6:
          return torch.zeros_like(logits)

      M = min(11, N)
      K = 4
      dtype = logits.dtype
      scale = state["scale"]
      closed = state["closed"]
      soften = abs(P["soften"]) + 0.5

      # The regions, and what is left in them.
      blocked = ~allowed | is_depot
      foreign = distance_from_depot > state["near"]
      load = demands.abs().masked_fill(visited, 0.0)
      foreign_load = (load * foreign).sum(1, keepdim=True)
      own_load = load.sum(1, keepdim=True) - foreign_load
      plenty = foreign_load / (foreign_load + capacity * (abs(P["straggler"]) + 1e-6))
      no_own = (blocked | foreign).all(1, keepdim=True)

      # A route's first customer.
      starting = torch.where(foreign, state["switch"], state["core"])
      starting = torch.addcmul(starting, no_own.to(dtype), logits, value=-P["start_doubt"])

      # The pool: the network's favourites, and customers nearby or towards home.
      order = torch.add(distance_from_current, distance_home, alpha=0.3)
      order = order.scatter(1, logits.topk(3, dim=1)[1], -1.0).masked_fill(blocked, 1e6)
      pool = order.topk(M, dim=1, largest=False)[1]
      bad = blocked.gather(1, pool)
      logit = logits.gather(1, pool)
      leg = distance_from_current.gather(1, pool)
      home = distance_home.gather(1, pool)
      trip = state["trip"].gather(1, pool)
      q = load.gather(1, pool)
      home_now = distance_home.gather(1, current_node)

      # Charge for customers that another depot serves more cheaply.
      regret = (distance_from_depot.gather(1, pool) + home - trip).clamp(min=0.0)
      detour = (leg + home - home_now).clamp(min=0.0)
      loss = torch.minimum((detour - trip).clamp(min=0.0), regret)
      gate = detour / (detour + scale * (abs(P["on_the_way"]) + 1e-6))
      w_regret = (closed * (0.5 * P["regret"] - 2.5) + 2.5) * plenty / scale
      w_loss = (closed * (P["loss"] - 30.0) + 30.0) / scale
      penalty = w_regret * regret * gate + w_loss * loss
      net = torch.log1p(logit * (-1.0 / soften)) * (-soften)
      base = (net - penalty).masked_fill(bad, -1e3)
      top, cand = base.topk(K, dim=1)

      # Going home.
      belief = torch.softmax((0.7 * logit).masked_fill(bad, -1e4), dim=1)
      expected = (belief * penalty).sum(1, keepdim=True)
      can_finish = (~no_own & (own_load <= current_capacity)).to(dtype)
      home_logit = logits[:, :depots].masked_fill(~allowed[:, :depots], -50.0)
      home_logit = home_logit.amax(1, keepdim=True)
      go_home = (torch.log1p(home_logit * (-1.0 / soften)) * (-soften)
                 + P["home_share"] * expected
                 + closed * (P["home_bias"] - P["finish"] * can_finish * plenty))

      # What a customer costs if left for later: more once its neighbours are gone.
      wide = pool[:, :, None].expand(B, M, 5)
      gaps = state["gaps"][:, :, 1:].gather(1, wide)
      others = state["others"][:, :, 1:].gather(1, wide)
      gone = visited[:, depots:].gather(1, others.reshape(B, M * 5)).reshape(B, M, 5)
      gaps = torch.where(gone, 1.2 * gaps[:, :, 4:], gaps)
      local = gaps.topk(2, dim=2, largest=False)[0].mean(2)
      wave = torch.sin(state["first"] * 1.7)
      radial = (P["price_radial"] + 0.2 * wave) / capacity
      price = torch.minimum(P["price_local"] * local + radial * trip * q, trip)

      # The true way home from each of the network's best moves.
      rows = distance_matrix.gather(1, pool[:, :, None].expand(B, M, N))
      gain = price[:, None, :] - rows.gather(2, pool[:, None, :].expand(B, M, M))
      need = q.masked_fill(bad, 1e6)[:, None, :].expand(B, K, M)
      room = (current_capacity + 1e-9) - q.gather(1, cand)
      total = (price - leg).gather(1, cand)
      best = total - home.gather(1, cand)
      slope = 0.8 / capacity
      cur = cand
      for _ in range(5):
          need = need.scatter(2, cur[:, :, None], 1e6)
          pull = room * slope - 0.8
          row = gain.gather(1, cur[:, :, None].expand(B, K, M))
          row = torch.addcmul(row, pull[:, :, None], home[:, None, :])
          value, cur = row.masked_fill(need > room[:, :, None], -1e3).max(2)
          h = home.gather(1, cur)
          total = torch.addcmul(total + value, pull, h, value=-1.0)
          best = torch.maximum(best, total - h)
          room = room - q.gather(1, cur)

      # It counts most late in a closed route, and varies by rollout.
      strength = torch.exp(P["spread"] * torch.sin(state["first"] * 2.399963))
      late = (1.4 - current_capacity / capacity).clamp(0.4, 1.4)
      w_look = (0.3 + 0.7 * closed) * late * strength * P["look"] / scale
      score = top + w_look * (best + home_now)

      moving = torch.full_like(logits, -500.0).scatter(1, pool.gather(1, cand), score)
      moving = torch.where(is_depot, go_home, moving) - logits
      bonus = torch.where(at_depot, starting, moving)
      return torch.nan_to_num(bonus, nan=0.0, posinf=0.0, neginf=0.0)
