version: 1
spec: cvrpbptw
variants: [CVRPBPTW, CVRPBPLTW, OCVRPBPTW, OCVRPBPLTW, MDCVRPBPTW, MDCVRPBPLTW, MDOCVRPBPTW,
  MDOCVRPBPLTW, ACVRPBPTW, ACVRPBPLTW, AOCVRPBPTW, AOCVRPBPLTW, AMDCVRPBPTW, AMDCVRPBPLTW, AMDOCVRPBPTW,
  AMDOCVRPBPLTW]
views: 5
allowance: 100
scales: {distance: 0.5019, load: 4.0}
provenance: 'Model-answered, by benchmarks/evolve_shipped_guides.py: refine, 2 queries, seed 0, tuned
  afterwards. On test instances of 50 customers the gap is 6.4% with it, 9.4% without, and 35.5% with
  no network, at 92.7 units of work.'
code: |
  import torch


  PARAMETERS = {
      "trust": 0.7156,
      "weight": 16.49,
      "start_weight": 2.993,
      "trip": 0.4226,
      "near": 0.5277,
      "lonely": 0.3144,
      "early_pickup": 0.03304,
      "early": 0.02202,
      "time_mix": 0.3807,
      "urgency": 0.009187,
      "greedy_pickup": 0.1745,
      "tail": 0.2517,
      "future": 1.647,
      "seed_pull": 8.783,
      "seed_bonus": 0.05393,
      "noise": 0.09233,
  }


  def initial_state(distance_matrix, is_depot, demands, window_open, window_close,
                    service_time, distance_home, horizon, current_node):
      P = PARAMETERS
      n = distance_matrix.shape[1]
      k = min(9, n)
      nearest = distance_matrix.topk(k, dim=1, largest=False)[0]
      radius = nearest[:, k - 1] + 0.01
      near = nearest[:, 1:].mean(1)
      mass = (radius - near) * (k - 1)
      # round trip from the closest depot
      trips = distance_matrix[:, :3] + distance_matrix[:, :, :3].transpose(1, 2)
      trip = torch.where(is_depot[:, :3, None], trips, 100.0).amin(1)

      # the fixed part of each customer's price
      close = torch.minimum(window_close, horizon - service_time - distance_home)
      early = (2.2 - close).clamp(min=0.0)
      width = (close - window_open).clamp(max=2.0)
      share = torch.add(P["early"] * early, width, alpha=-0.0575) + (P["trip"] + 0.0575)
      fixed = torch.addcmul(P["near"] * near + 0.029, trip, share)
      premium = trip * early * (demands < 0)
      return {"radius": radius, "near": near, "mass": mass, "full": mass + 1e-9,
              "trip": trip, "fixed": fixed, "premium": premium, "hard": trip + premium,
              "noise": torch.zeros_like(trip), "salt": torch.zeros_like(trip[:, :1]),
              "seed": torch.zeros_like(current_node)}


  def update_state(state, distance_from_current, at_depot, current_node, visited):
      # weight of each node's neighbours that are still unvisited
      lost = (state["radius"] - distance_from_current).clamp(min=0.0)
      mass = torch.where(at_depot, state["mass"], state["mass"] - lost)

      # a fixed jitter for this rollout, set by its first customer
      fresh = (current_node.to(mass.dtype) * 997.0).masked_fill(at_depot, 0.0)
      salt = torch.where(state["salt"] > 0.0, state["salt"], fresh)
      noise = torch.sin(state["near"] * salt)

      # a new route aims at the hardest customer left
      hard = torch.add(state["hard"], noise, alpha=0.25).masked_fill(visited, -100.0)
      seed = torch.where(at_depot, hard.argmax(1, keepdim=True), state["seed"])
      return {"radius": state["radius"], "near": state["near"], "mass": mass,
              "full": state["full"], "trip": state["trip"], "fixed": state["fixed"],
              "premium": state["premium"], "hard": state["hard"],
              "noise": noise, "salt": salt, "seed": seed}


  def guide_nodes(allowed, logits, state, is_depot, at_depot, current_node,
                  distance_from_current, distance_home, distance_matrix, demands,
                  current_capacity, has_picked_up, window_open, window_close,
                  service_time, departure_time, horizon):
      P = PARAMETERS
      b, n = logits.shape
      f = min(4, n - 1)
      m = min(14, n)
      seed = state["seed"]

      # at a depot, prefer early customers on the way to the seed
      to_seed = distance_matrix.gather(2, seed[:, :, None].expand(b, n, 1))[:, :, 0]
      toward = torch.add(to_seed, departure_time, alpha=0.5)
      pull = at_depot.to(logits.dtype) * (-P["seed_pull"])
      prior = torch.addcmul(logits, toward, pull)

      # candidates: the best moves, then the customers around them
      blocked = is_depot | ~allowed
      first = prior.masked_fill(blocked, -1e4).topk(f, dim=1)[1]
      from_best = distance_matrix.gather(1, first[:, :1, None].expand(b, 1, n))[:, 0]
      key = torch.add(from_best, distance_from_current, alpha=0.4)
      key = torch.add(key, departure_time, alpha=0.12)
      key = torch.add(key, distance_home, alpha=-0.15)
      key = key.masked_fill(blocked, 1e4).scatter(1, first, 1e6)
      cand = torch.cat([first, key.topk(m - f, dim=1, largest=False)[1]], 1)

      dem = demands.gather(1, cand)
      pick = (dem < 0).to(logits.dtype)
      deliver = 1.0 - pick
      home = distance_home.gather(1, cand)
      opens = window_open.gather(1, cand)
      service = service_time.gather(1, cand)
      close = torch.minimum(window_close.gather(1, cand), horizon - service - home).clamp(max=10.0)

      # price of leaving a customer for later
      trip = state["trip"].gather(1, cand)
      gone = 1.0 - state["mass"].gather(1, cand) / state["full"].gather(1, cand)
      price = torch.addcmul(state["fixed"].gather(1, cand), trip, gone * gone, value=P["lonely"])
      price = torch.add(price, state["premium"].gather(1, cand), alpha=P["early_pickup"])
      price = torch.addcmul(price, price, state["noise"].gather(1, cand), value=P["noise"])
      price = torch.where(cand == seed, price + P["seed_bonus"], price)
      appeal = torch.add(0.5 * price, close, alpha=-P["urgency"])
      appeal = torch.add(appeal, pick, alpha=-P["greedy_pickup"])[:, None]
      price = torch.minimum(price, trip + 0.02)

      rows = torch.arange(b, device=logits.device)[:, None, None]
      sub = distance_matrix[rows, cand[:, :, None], cand[:, None, :]]
      sub = torch.addcmul(sub, pick[:, :, None], deliver[:, None, :], value=20.0)

      # one greedy continuation for each first move
      cur = torch.arange(f, device=logits.device)[None, :, None].expand(b, f, 1)
      limit = close.masked_fill(blocked.gather(1, cand), -1.0)[:, None].expand(b, f, m)
      service_e = service[:, None].expand(b, f, m)
      t = departure_time.gather(1, first)[:, :, None]
      path = [cur]
      legs = [distance_from_current.gather(1, first)[:, :, None]]
      for _ in range(4):
          limit = limit.scatter(2, cur, -1.0)
          d = sub.gather(1, cur.expand(b, f, m))
          arrive = t + d
          start = torch.maximum(arrive, opens[:, None])
          score = (appeal - torch.lerp(d, start, P["time_mix"])).masked_fill(arrive > limit, -1e4)
          top, cur = score.max(2, keepdim=True)
          legs.append(d.gather(2, cur).masked_fill(top < -5e3, 50.0))
          t = start.gather(2, cur) + service_e.gather(2, cur)
          path.append(cur)
      path = torch.cat(path, 2)
      legs = torch.cat(legs, 2)

      # profit of going home after each stop
      gain = (price[:, None].expand(b, f, m).gather(2, path) - legs).cumsum(2)
      back = home[:, None].expand(b, f, m).gather(2, path)
      load = dem.clamp(min=0.0)[:, None].expand(b, f, m).gather(2, path).cumsum(2)
      profit = gain - back
      stop_now = profit[:, :, 0]
      profit = profit.masked_fill(load > current_capacity[:, :, None] + 1e-6, -50.0)
      spare = (horizon - 0.2 - t[:, :, 0] - back[:, :, -1]).clamp(0.0, 1.5)
      tail = spare * (0.3 + 0.7 * deliver.gather(1, cur[:, :, 0]))
      best = torch.maximum(profit.amax(2), torch.add(profit[:, :, -1], tail, alpha=P["tail"]))
      value = torch.add(stop_now, (best - stop_now).clamp(min=0.0), alpha=P["future"])
      value = torch.add(value, pick[:, :f].masked_fill(has_picked_up, 0.0), alpha=-0.035)

      # relative to going home now
      value = value + (distance_home.gather(1, current_node) + 0.05)
      value = torch.where(at_depot, P["start_weight"] * value, P["weight"] * value)
      value = torch.addcmul(value, toward.gather(1, first), pull, value=0.6)
      bonus = torch.full_like(logits, -500.0).scatter(1, first, value).masked_fill(is_depot, 0.0)
      return torch.add(bonus, logits, alpha=P["trust"] - 1.0)
