version: 1
spec: pdcvrp
variants: [PDCVRP, OPDCVRP, APDCVRP, AOPDCVRP]
views: 2
allowance: 100
scales: {distance: 0.5019, load: 4.0}
provenance: 'Model-answered, by benchmarks/evolve_shipped_guides.py: refine, 3 queries, seed 0, not
  tuned afterwards. On test instances of 50 customers the gap is 11.3% with it, 27.6% without, and 11.3%
  with no network, at 95.5 units of work.'
code: |
  import torch


  PARAMETERS = {
      "age": 0.07338,
      "age_cap": 9.31,
      "toward": 0.608,
      "aboard": 1.3,
      "start": 1.822,
      "home": 5.588,
      "margin": 0.011,
      "load": 0.008784,
      "fade": 0.47,
      "heavy": 0.02379,
      "outlying": 1.748,
      "order": 21.6,
      "local": 5.823,
      "switch": 0.07,
      "slack": 0.008,
      "explore": 0.6,
  }


  def _insert(key, k, out, job, state, measure):
      # Remove the nodes `out`, then put pair k at its best places (~22.5 units).
      n = key.shape[1]
      m = min(n - 1, max(int(0.76 * n), 12))
      flat = state["flat"]
      c = state["const"]
      pair = job["pairs"][:, k]
      coef = job["coef"][:, k:k + 1]

      key = key.scatter(1, out, 2.0)
      sk, seq = key.sort(dim=1)
      u = seq[:, :m]
      v = seq[:, 1:m + 1]

      # Running (negative) toll for carrying the goods: small with room, huge without.
      room = torch.cat([c[:, :1], job["room"][:, k:k + 1],
                        state["dem"].gather(1, seq[:, 1:m])], 1).cumsum(1)
      toll = torch.minimum(room, job["price"][:, k:k + 1]).cumsum(1)

      edge = flat.gather(1, torch.add(v, u, alpha=n))
      both = flat[:, None, :].expand(-1, 2, -1)
      enter = both.gather(2, torch.add(pair[:, :, None], u[:, None, :], alpha=n))
      leave = both.gather(2, torch.add(v[:, None, :], pair[:, :, None], alpha=n))
      leave = leave - edge[:, None, :]

      # Goods already aboard can only be "picked up" on the first edge.
      up = torch.addcmul(enter[:, 0], toll[:, :-1], coef)
      down = torch.add(leave[:, 1], toll[:, 1:], alpha=-100.0)

      # Both nodes on one edge.
      c1, j1 = (up + down).min(1, keepdim=True)
      c1 = c1 + job["direct"][:, k:k + 1]

      # Pickup on an earlier edge.
      low, at = (up + leave[:, 0]).cummin(1)
      c2, j2 = (low[:, :-1] + enter[:, 1, 1:] + down[:, 1:]).min(1, keepdim=True)

      pos = torch.where(c1 <= c2, j1, torch.cat([at.gather(1, j2), j2 + 1], 1))
      new = torch.lerp(sk.gather(1, pos), sk[:, 1:].gather(1, pos), c[:, 2:4])
      key = key.scatter(1, pair, new)
      if not measure:
          return key, None, None

      # The new plan's first node and its true length, without tolls.
      front = torch.where(job["aboard"][:, k:k + 1], pos[:, 1:], pos[:, :1]) == 0
      head = torch.where(front, out[:, :1], v[:, :1])
      extra = torch.addcmul(torch.minimum(c1, c2), toll.gather(1, pos[:, :1]), coef, value=-1.0)
      extra = torch.add(extra, toll[:, 1:].gather(1, pos[:, 1:]), alpha=100.0)
      length = (edge * (sk[:, :m] < 1.0)).sum(1, keepdim=True) + extra
      return key, head, length


  def initial_state(distance_matrix, partner, is_pickup, is_depot, demands, capacity,
                    distance_from_depot):
      P = PARAMETERS
      n = partner.shape[1]
      flat = distance_matrix.reshape(-1, n * n)
      span = distance_matrix.gather(2, partner[:, :, None])[:, :, 0]
      remote = distance_matrix[:, :, -12:].mean(2)
      prio = torch.add(span, demands, alpha=-P["heavy"])
      prio = torch.add(prio, remote + remote.gather(1, partner), alpha=P["outlying"])
      age = torch.where(is_pickup, prio * P["order"] + 100.0, torch.full_like(span, -1e7))
      first = torch.add(age, distance_from_depot,
                        alpha=-P["start"] * P["order"]).argmax(1, keepdim=True)

      one = torch.ones_like(capacity)
      zero = torch.zeros_like(capacity)
      const = torch.cat([zero, one, one / 3.0, one / 1.5, one * 100.0, one * -1e8, one * 3e6], 1)
      pair = torch.cat([first, partner.gather(1, first)], 1)
      key = torch.full_like(span, 2.0).scatter(1, pair, const[:, 2:4])
      return {"key": key, "age": age, "dem": demands.masked_fill(is_depot, -1e4), "flat": flat,
              "const": const, "base": is_depot.double() * P["home"], "head": first,
              "last": first.clone(), "clock": zero, "ends": torch.zeros_like(pair),
              "length": torch.zeros_like(capacity)}


  def update_state(state, distance_matrix, partner, is_pickup, visited, at_depot,
                   current_node, previous_node, current_capacity, distance_from_current,
                   distance_home, num_nodes):
      P = PARAMETERS
      c = state["const"]
      flat = state["flat"]
      n = partner.shape[1]
      clock = state["clock"] - 1.0  # minus the number of moves; older stamps are larger
      rate = torch.add(c[:, 1:2], clock, alpha=1.0 / (abs(P["fade"]) * num_nodes + 1e-3))
      rate = rate.clamp(min=0.0) * (abs(P["load"]) / 100.0)

      # Advance the plan.
      cur = torch.where(at_depot, previous_node, current_node)
      home = distance_home[:, :3].argmin(1, keepdim=True)
      ends = torch.cat([cur, home], 1)
      key = state["key"].scatter(1, state["ends"], 2.0).scatter(1, ends, c[:, :2])
      old_head = key.topk(2, dim=1, largest=False)[1][:, 1:]
      old_length = state["length"] - flat.gather(1, torch.add(cur, state["ends"][:, :1], alpha=n))

      # Stamp the pair handled last, and retire a finished pair.
      done = partner.gather(1, current_node)
      idx = torch.cat([state["last"], done], 1)
      age = state["age"].scatter(1, idx, torch.where(idx == done, c[:, 5:6], clock))

      # Ruin-and-recreate needs a complete plan that was followed, with three pairs left.
      val, top = torch.add(age, distance_from_current, alpha=-P["local"]).topk(min(3, n), dim=1)
      good = val > -1e5
      seed = top[:, :1]
      followed = current_node == state["head"]
      late = clock < -(0.27 + abs(P["switch"])) * num_nodes
      ruin = followed & late & good[:, 2:] & (val[:, :1] < 20.0)

      # Otherwise: an off-plan pickup, else the most important unplanned or stalest pairs.
      two = torch.where(good[:, :2], top[:, :2], seed)
      off = ~followed & is_pickup.gather(1, current_node)
      two = torch.where(off, torch.cat([current_node, seed], 1), two)
      two = torch.where(ruin, seed, two)
      age = age.scatter(1, two, clock.expand(-1, 2))

      # Distances to the centre of the ruin, or to the next planned node.
      flip = visited.gather(1, seed) | (torch.remainder(clock, 2.0) > 0.5)
      centre = torch.where(flip, partner.gather(1, seed), seed)
      anchor = torch.where(ruin, centre, old_head)
      onward = distance_matrix.gather(2, anchor[:, :, None].expand(-1, n, -1))[:, :, 0]
      onward = torch.add(onward, visited, alpha=P["aboard"])

      # Third single pair: one whose pickup lies near the leg about to be driven.
      cost = torch.add(distance_from_current, onward, alpha=P["toward"])
      cost = torch.add(cost, torch.minimum(age, clock + P["age_cap"]),
                       alpha=-(abs(P["age"]) + 1e-4))
      third = cost.argmin(1, keepdim=True)

      # The three pairs with a stop nearest to the centre.
      near = torch.add(torch.minimum(onward, onward.gather(1, partner)), age, alpha=-0.003)
      group = near.topk(min(3, n), dim=1, largest=False)[1]
      picks = torch.where(ruin, group, torch.cat([two, third], 1))

      # Everything about the three pairs at once.
      d = partner.gather(1, picks)
      aboard = visited.gather(1, picks)
      src = torch.where(aboard, cur, picks)
      outs = torch.stack([torch.where(aboard, d, picks), d], 2)
      q = state["dem"].gather(1, picks)
      held = q * aboard
      lifted = (held * ruin).cumsum(1)  # goods aboard that are out of the plan for now
      job = {
          "pairs": torch.stack([src, d], 2),
          "aboard": aboard,
          "room": (current_capacity - lifted[:, 2:]) + lifted + (q - held),
          "price": q * rate - 1e-6,
          "coef": torch.where(aboard, c[:, 5:6], c[:, 4:5]),
          "direct": flat.gather(1, torch.add(d, src, alpha=n)),
      }

      removed = torch.where(ruin[:, :, None], outs, outs[:, :1]).reshape(-1, 6)
      trial, head, length = _insert(key, 0, removed, job, state, False)
      trial, head, length = _insert(trial, 1, outs[:, 1], job, state, False)
      trial, head, length = _insert(trial, 2, outs[:, 2], job, state, True)

      undo = ruin & (length > old_length + P["slack"])
      return {"key": torch.where(undo, key, trial), "age": age, "dem": state["dem"],
              "flat": flat, "const": c, "base": state["base"],
              "head": torch.where(undo, old_head, head),
              "last": torch.where(ruin, seed, third), "clock": clock, "ends": ends,
              "length": torch.where(undo, old_length, length)}


  def guide_nodes(allowed, logits, state, is_depot, is_pickup, goods_aboard, current_node,
                  distance_matrix, distance_from_current, distance_home):
      P = PARAMETERS
      head = state["head"]
      c = state["const"]
      leg = distance_from_current.gather(1, head)

      # While the plan is a sketch, some rollouts take the network's much nearer pickup.
      val, fav = logits.topk(2, dim=1)
      fav = fav[:, :1]
      split = (state["clock"] > -3.5) & (torch.sin(val[:, 1:] * 997.0) > 0.0)
      split = split & allowed.gather(1, fav) & is_pickup.gather(1, fav)
      split = split & (distance_from_current.gather(1, fav) < leg * P["explore"])
      choice = torch.where(split, fav, head)

      # Start a new route when that reaches the next planned node more cheaply.
      restart = distance_matrix[:, :3].gather(2, head[:, :, None].expand(-1, 3, -1))[:, :, 0]
      usable = allowed[:, :3] & is_depot[:, :3]
      via, depot = torch.where(usable, restart, 99.0).min(1, keepdim=True)
      via = via + distance_home.gather(1, current_node) + P["margin"]
      choice = torch.where(via < leg, depot, choice)

      # If the choice is blocked, the earliest planned delivery wins.
      bonus = torch.where(goods_aboard, torch.add(c[:, 6:7], state["key"], alpha=-1e6),
                          state["base"])
      return bonus.scatter(1, choice, 1e7)
