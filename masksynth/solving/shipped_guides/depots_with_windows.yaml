version: 1
spec: mdcvrptw
needs: [multi_depot, time_windows]
excludes: [backhaul_priority]
views: 5
allowance: 100
scales: {distance: 0.4963, load: 4.0}
provenance: 'Model-answered, by benchmarks/evolve_shipped_guides.py: refine, 3 queries, seed 0, tuned
  afterwards. On test instances of 50 customers the gap is 6.5% with it, 10.7% without, and 9.8% with
  no network, at 94.1 units of work.'
code: |
  import torch


  PARAMETERS = {
      "trust": 0.2378,
      "weight": 16.46,
      "start_weight": 5.952,
      "isolation": 0.7229,
      "fallback": 4.472,
      "radial_load": 0.7364,
      "time_mix": 0.2885,
      "greed": 0.2411,
      "home_bias": 0.01383,
      "mismatch": 0.4491,
      "slope": 1.663,
      "lead": 0.2269,
      "strand": 0.8128,
      "endgame": 0.7837,
      "base": 0.0291,
      "noise": 0.1565,
  }


  def initial_state(distance_matrix, num_nodes, window_open, window_close):
      # All tables are over customers only.
      P = PARAMETERS
      n = num_nodes
      nd = distance_matrix.shape[1] - n
      dist, idx = distance_matrix[:, nd:, nd:].topk(min(6, n), dim=2, largest=False)
      dist = dist[:, :, 1:]
      idx = idx[:, :, 1:]
      out = distance_matrix[:, :nd, nd:]
      trip, owner = (out + distance_matrix[:, nd:, :nd].transpose(1, 2)).min(1)
      radius = out.gather(1, owner[:, None, :])[:, 0]

      # Riding with a neighbour is cheap if it lies farther out and its window is similar.
      mid = (window_open[:, nd:] + window_close[:, nd:]).clamp(max=20.0)
      apart = mid[:, None, :].expand(-1, n, -1).gather(2, idx) - mid[:, :, None]
      cost = torch.addcmul(dist, apart, apart, value=0.25 * P["mismatch"])
      beyond = radius[:, :, None] - radius[:, None, :].expand(-1, n, -1).gather(2, idx)
      beyond = torch.clamp(beyond, min=dist[:, :, -1:] * -0.2, max=trip[:, :, None] * P["lead"])
      cost = torch.add(cost, beyond, alpha=P["slope"])

      one = torch.ones_like(trip[:, :1]).expand(-1, n)
      count = torch.zeros_like(out[:, :, 0]).scatter_add(1, owner, one)
      return {"cost": cost, "idx": idx, "trip": trip, "owner": owner, "count": count,
              "far": dist[:, :, -1] * P["fallback"], "seed": torch.zeros_like(trip[:, :1])}


  def update_state(state, current_node, route_depot, at_depot):
      seed = state["seed"]
      fresh = current_node.to(seed.dtype) * 12.9898 + route_depot.to(seed.dtype) * 4.1414
      seed = torch.where((seed > 0.0) | at_depot, seed, fresh)
      nd = state["count"].shape[1]
      whose = state["owner"].gather(1, (current_node - nd).clamp(min=0))
      count = state["count"].scatter_add(1, whose, at_depot.to(seed.dtype) - 1.0)
      return {"cost": state["cost"], "idx": state["idx"], "trip": state["trip"],
              "owner": state["owner"], "count": count, "far": state["far"], "seed": seed}


  def guide_nodes(allowed, logits, visited, at_depot, current_node, num_nodes,
                  distance_from_depot, distance_from_current, distance_home, distance_matrix,
                  demands, current_capacity, capacity, window_open, window_close,
                  service_time, departure_time, horizon, state):
      P = PARAMETERS
      B, N = logits.shape
      n = num_nodes
      nd = N - n
      K = min(4, n - 1)
      M = min(11, n)
      T = 6
      start = at_depot.to(logits.dtype)
      done = visited[:, nd:]
      off = ~allowed[:, nd:]

      # First moves (at a depot, rivals from the favourite's region), and a pool around them.
      rank = torch.add(logits[:, nd:], departure_time[:, nd:], alpha=-2.0).masked_fill(off, -1e6)
      fav = rank.argmax(1, keepdim=True)
      row = distance_matrix[:, nd:, nd:].gather(1, fav[:, :, None].expand(-1, 1, n))[:, 0]
      first = torch.addcmul(rank, row, start, value=-8.0).topk(K, dim=1).indices
      key = torch.add(row, distance_from_current[:, nd:], alpha=0.35)
      key = torch.add(key, distance_home[:, nd:], alpha=0.15)
      key = torch.add(key, off, alpha=0.2)
      key = key.masked_fill(done, 1e6).scatter(1, first, 1e9)
      cand = torch.cat([first, key.topk(M - K, dim=1, largest=False).indices], 1)
      node = cand + nd

      flat = ((node * N)[:, :, None] + node[:, None, :]).reshape(B, M * M)
      sub = distance_matrix.reshape(B, N * N).gather(1, flat).reshape(B, M, M)
      bad = off.gather(1, cand)
      dem = demands.gather(1, node)
      home = distance_home.gather(1, node)
      serv = service_time.gather(1, node)
      opens = window_open.gather(1, node)
      latest = torch.minimum(window_close.gather(1, node), horizon - home - serv)

      # What each would cost later: now, without its best neighbour, and without its best two.
      L = state["idx"].shape[2]
      pick = cand[:, :, None].expand(-1, M, L)
      ni = state["idx"].gather(1, pick)
      gone = done[:, None, :].expand(-1, M, -1).gather(2, ni)
      near = torch.where(gone, state["far"].gather(1, cand)[:, :, None],
                         state["cost"].gather(1, pick))
      near, order = near.topk(min(4, L), dim=2, largest=False)
      near = torch.lerp(near[:, :, :-1], near[:, :, 1:], 0.45)
      own = distance_from_depot.gather(1, node) + home
      trip = torch.lerp(state["trip"].gather(1, cand), own, 0.085)
      ending = P["endgame"] / state["count"].clamp(min=1.0) + 0.025
      share = torch.addcmul(ending.gather(1, state["owner"].gather(1, cand)),
                            dem, P["radial_load"] / capacity)
      scale = torch.add((latest - opens).clamp(0.0, 1.6) * -0.143 + 1.143,
                        torch.sin(node * state["seed"]), alpha=P["noise"])
      fixed = trip * share + P["base"]
      levels = torch.add(fixed[:, :, None], near, alpha=P["isolation"]) * scale[:, :, None]
      levels = torch.minimum(levels, trip[:, :, None])
      price = levels[:, :, 0]
      A = levels.shape[2] - 1
      rise = (levels[:, :, 1:] - levels[:, :, :-1]).masked_fill(done.gather(1, cand)[:, :, None], 0.0)
      slots = torch.arange(M, device=logits.device)[None, :]
      slot = torch.full_like(fav, M).expand(B, n).scatter(1, cand, slots.expand(B, M))
      anchor = slot.gather(1, ni.gather(2, order[:, :, :A]).reshape(B, M * A))

      # One greedy continuation per first move; the bias is folded into distances and times.
      bias = torch.add(latest.clamp(max=10.0) * 0.08, price, alpha=-P["greed"])
      bias = torch.add(bias, home, alpha=0.09)
      G = sub + bias[:, None, :]
      early = (opens + bias)[:, None, :]
      limit = (latest + bias).masked_fill(bad, -1e6)[:, None, :].expand(-1, K, M)
      stay = (serv - bias)[:, None, :].expand(-1, K, M)
      cur = slots[:, :K, None].expand(B, K, 1)
      t = departure_time.gather(1, node[:, :K])[:, :, None]
      path = [cur]
      legs = [(distance_from_current.gather(1, node[:, :K]) + bias[:, :K])[:, :, None]]
      lows = [(bad[:, :K].to(logits.dtype) * 1e6)[:, :, None]]
      for step in range(T - 1):
          limit = limit.scatter(2, cur, -1e6)
          if step == 0:
              d = G[:, :K]
          else:
              d = G.gather(1, cur.expand(-1, K, M))
          begin = torch.maximum(d + t, early)
          cost = torch.lerp(d, begin, P["time_mix"]).masked_fill(begin > limit, 1e6)
          low, cur = cost.min(2, keepdim=True)
          t = begin.gather(2, cur) + stay.gather(2, cur)
          path.append(cur)
          legs.append(d.gather(2, cur))
          lows.append(low)
      path = torch.cat(path, 2)
      load = dem[:, None, :].expand(-1, K, M).gather(2, path).cumsum(2)
      dead = (torch.cat(lows, 2) > 1e5) | (load > (current_capacity + 1e-6)[:, :, None])

      # A customer is stranded from the stop that takes its neighbours until it is taken itself.
      steps = torch.arange(T, device=logits.device)[None, None, :].expand(B, K, T)
      taken = torch.full_like(fav, T)[:, :, None].expand(B, K, M + 2)
      taken = taken.scatter(2, path.masked_fill(dead, M + 1), steps)
      since = taken.gather(2, anchor[:, None, :].expand(-1, K, -1)).reshape(B, K, M, A)
      since = since.cummax(3).values
      until = torch.maximum(since, taken[:, :, :M, None])
      rise = rise.reshape(B, 1, M * A)
      zero = torch.zeros_like(start)
      harm = zero[:, :, None].expand(B, K, T + 1)
      harm = harm.scatter_add(2, since.reshape(B, K, M * A), rise.expand(-1, K, -1))
      harm = harm.scatter_add(2, until.reshape(B, K, M * A), (-rise).expand(-1, K, -1))

      # The route may end after any stop.
      net = (price + bias)[:, None, :].expand(-1, K, M).gather(2, path) - torch.cat(legs, 2)
      net = torch.add(net, harm[:, :, :T], alpha=-P["strand"]).masked_fill(dead, -1e3)
      back = home[:, None, :].expand(-1, K, M).gather(2, path)
      ends = net.cumsum(2) - back
      room = torch.minimum((horizon - t[:, :, 0] - back[:, :, -1]) * 3.3,
                           (current_capacity - load[:, :, -1]) * (8.0 / capacity))
      longest = torch.add(ends[:, :, -1], room.clamp(0.0, 3.0), alpha=0.04)
      best = torch.maximum(ends.amax(2), longest)

      # Compare with going home now.
      stop = (P["home_bias"] - distance_home.gather(1, current_node)).masked_fill(at_depot, -1e3)
      values = torch.cat([best, stop], 1)
      w = P["weight"] + start * (P["start_weight"] - P["weight"])
      gain = ((values - values.amax(1, keepdim=True)) + 0.65).clamp(min=0.0) * w
      score = zero.expand(B, n).scatter(1, first, gain[:, :K])
      score = torch.cat([gain[:, K:].expand(B, nd), score], 1)
      return torch.add(score, logits, alpha=P["trust"] - 1.0)
