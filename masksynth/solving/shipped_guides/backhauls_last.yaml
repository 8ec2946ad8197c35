version: 1
spec: cvrpbp
variants: [CVRPBP, CVRPBPL, OCVRPBP, OCVRPBPL, MDCVRPBP, MDCVRPBPL, MDOCVRPBP, MDOCVRPBPL, ACVRPBP,
  ACVRPBPL, AOCVRPBP, AOCVRPBPL, AMDCVRPBP, AMDCVRPBPL, AMDOCVRPBP, AMDOCVRPBPL]
views: 2
allowance: 100
scales: {distance: 0.5019, load: 4.0}
provenance: 'Model-answered, by benchmarks/evolve_shipped_guides.py: refine, 3 queries, seed 0, not
  tuned afterwards. On test instances of 50 customers the gap is 6.8% with it, 16.1% without, and 8.2%
  with no network, at 92.5 units of work.'
code: |
  import torch


  PARAMETERS = {
      "near": 4.0,
      "del_iso": 0.85,
      "del_load": 0.8,
      "pick_iso": 0.72,
      "pick_far": 0.035,
      "pick_host": 0.45,
      "look": 6.0,
      "look_full": 16.0,
      "orient": 4.0,
      "end_trust": 0.4,
      "end_room": 6.0,
      "end_bias": 1.0,
      "pack": 0.3,
      "way_iso": 0.8,
      "way_load": 0.3,
      "way_trust": 0.003,
  }


  def initial_state(distance_matrix, demands, is_depot):
      # nearest neighbours by incoming distance (also right for open routes)
      k = min(6, distance_matrix.shape[1])
      d, i = distance_matrix.transpose(1, 2).topk(k, dim=2, largest=False)
      isp = demands < 0
      isd = ~(isp | is_depot)
      pen = torch.zeros_like(demands).masked_fill(isp, 0.08).masked_fill(is_depot, 1.0)
      return {"d": d[:, :, 1:], "i": i[:, :, 1:], "isp": isp, "isd": isd,
              "pen": pen, "load": demands.clamp(min=0.0),
              "seed": torch.zeros_like(demands[:, :1])}


  def update_state(state, last_leg):
      # the first leg gives each rollout its own lasting character
      seed = torch.where(state["seed"] > 0, state["seed"], last_leg)
      return {"d": state["d"], "i": state["i"], "isp": state["isp"],
              "isd": state["isd"], "pen": state["pen"], "load": state["load"],
              "seed": seed}


  def guide_nodes(allowed, logits, visited, is_depot, at_depot, current_node,
                  distance_from_depot, distance_from_current, distance_home,
                  distance_matrix, demands, current_capacity, capacity, state):
      W = PARAMETERS
      B, N = logits.shape
      dev = logits.device
      K = min(4, N)
      M = min(10, N)
      P = min(6, N)
      H = min(3, N)
      A = min(13, N)
      C = M + P

      rem = state["load"].masked_fill(visited, 0.0).sum(1, keepdim=True)
      ok_d = allowed & state["isd"]
      ok_p = allowed & state["isp"]
      start = at_depot.to(logits.dtype)

      # candidates: K favourite deliveries, more nearby ones, P pickups
      key = torch.addcmul(logits, start - W["near"], distance_from_current)
      kv, first = torch.where(ok_d, key, -1e4).topk(K, dim=1)
      near = torch.where(ok_d, distance_from_current, 1e4).scatter(1, first, 1e5)
      more = near.topk(M - K, dim=1, largest=False)[1]
      detour = torch.add(distance_from_current, distance_home, alpha=0.5)
      pick = torch.where(ok_p, detour, 1e4).topk(P, dim=1, largest=False)[1]
      idx = torch.cat([first, more, pick], 1)
      di = idx[:, :M]
      vd = ok_d.gather(1, di)
      vp = ok_p.gather(1, pick)
      home = distance_home.gather(1, idx)
      span = distance_from_depot.gather(1, idx) + home
      dc = distance_from_current.gather(1, idx)
      dem = demands.gather(1, di)
      ld = logits.gather(1, di)
      want = torch.where(vd, dem, 1e3)
      share = dem / capacity

      # isolation from the customers that remain
      L = state["i"].shape[2]
      ex = idx[:, :, None].expand(B, C, L)
      ni = state["i"].gather(1, ex)
      nd = state["d"].gather(1, ex)
      pen = state["pen"].masked_fill(visited, 1.0)
      gap = nd + pen[:, None, :].expand(B, C, N).gather(2, ni)
      two = gap.topk(min(2, L), dim=2, largest=False)[0]
      iso = torch.minimum(two, nd[:, :, -1:] * 1.8).mean(2)

      # routes still needed, and the capacity that may be wasted
      free = current_capacity * vd[:, :1]
      fit = free + 1e-6
      frac = free / capacity
      used = 1.0 - frac
      loads = rem / capacity - 1e-6
      future = (loads - frac).ceil().clamp(min=0.0)
      extra = loads.ceil() - future
      slack = torch.addcmul(free - rem, future, capacity) + 1e-4
      routes = future + 1.0
      closed = torch.where(home[:, :1] > 1e-9, 1.0, 0.3)
      pack = closed * W["pack"] / routes

      flat = distance_matrix.reshape(B, N * N)
      rows = (idx * N)[:, :, None]
      Dp = flat.gather(1, (rows + pick[:, None, :]).reshape(B, C * P)).reshape(B, C, P)
      Dd = flat.gather(1, (rows[:, :M] + di[:, None, :]).reshape(B, M * M)).reshape(B, M, M)

      # each pickup's detour for a later route coming home from a far delivery
      mine = (want.cumsum(1) <= fit).to(logits.dtype) * -20.0
      far = torch.add(distance_from_depot, pen, alpha=-100.0).scatter_add(1, di, mine)
      av, ai = far.topk(A, dim=1)
      ah = torch.where(av > -1.0, distance_home.gather(1, ai), -10.0)
      link = torch.add(pick[:, None, :], ai[:, :, None], alpha=N)
      Da = flat.gather(1, link.reshape(B, A * P)).reshape(B, A, P)
      host = torch.minimum((Da - ah[:, :, None]).amin(1) + home[:, M:], span[:, M:])

      # prices for being left for later
      urge = W["pick_far"] + 0.45 * routes.pow(-2.5)
      dprize = torch.addcmul(W["del_iso"] * iso[:, :M], span[:, :M], share, value=W["del_load"])
      pprize = torch.add(span[:, M:] * urge, iso[:, M:], alpha=W["pick_iso"])
      pprize = torch.add(pprize, host, alpha=W["pick_host"])
      pprize = torch.addcmul(pprize, pprize, torch.sin(state["seed"] * 911.0), value=0.2)
      pprize = torch.where(vp, pprize, -1e3)

      # best chain of pickups home, from each pickup
      ar = torch.arange(P, device=dev)
      eye = (ar[:, None] == ar[None, :])[None].expand(B, P, P)
      ban = eye
      g = pprize - home[:, M:]
      chains = [g]
      for t in range(3):
          best, arg = (g[:, None, :] - Dp[:, M:]).masked_fill(ban, -1e3).max(2)
          g = best + pprize
          chains.append(g)
          if t < 2:
              ban = ban.gather(2, arg[:, None, :].expand(B, P, P)) | eye
      G = torch.stack(chains, 2).amax(2)
      tail = torch.maximum((G[:, None, :] - Dp[:, :M]).amax(2), -home[:, :M])

      # roll each favourite delivery forward, ending in the best chain
      cur = ar[None, :K, None].expand(B, K, 1)
      need = want[:, None, :].expand(B, K, M)
      room = fit[:, :, None] - want[:, :K, None]
      path = [cur]
      legs = [dc[:, :K, None]]
      rooms = [room]
      for t in range(4):
          need = need.scatter(2, cur, 1e3)
          row = Dd.gather(1, cur.expand(B, K, M)).masked_fill(need > room, 1e3)
          leg, cur = row.min(2, keepdim=True)
          room = room - need.gather(2, cur)
          path.append(cur)
          legs.append(leg)
          rooms.append(room)
      seq = torch.cat(path, 2)
      gain = dprize[:, None, :].expand(B, K, M).gather(2, seq) - torch.cat(legs, 2)
      total = gain.cumsum(2) + tail[:, None, :].expand(B, K, M).gather(2, seq)
      filled = torch.cat(rooms, 2) <= slack[:, :, None]
      V = (total + filled * pack[:, :, None]).amax(2)
      V = torch.where(vd[:, :K], V, -1e3)
      weight = W["look"] + W["look_full"] * used
      sd = torch.addcmul(kv, weight, V)
      sd = torch.addcmul(sd, start, tail[:, :K] + home[:, :K], value=-W["orient"])
      top, jb = sd.max(1, keepdim=True)
      sd = torch.cat([sd - top, torch.full_like(dem[:, K:], -400.0)], 1)

      # deliveries that lie on the way to the chosen one go first
      toj = Dd.gather(2, jb[:, None, :].expand(B, M, 1))[:, :, 0]
      ahead = dc.gather(1, jb) - dc[:, :M]
      way = torch.add(ahead - toj, iso[:, :M], alpha=W["way_iso"])
      way = torch.add(way, ld.clamp(min=-14.0), alpha=W["way_trust"])
      crowd = torch.add(0.09 * used, share, alpha=W["way_load"])
      way = torch.addcmul(way, crowd, future.clamp(max=1.0), value=-1.0)
      bar = 0.03 * torch.sin(state["seed"] * 577.0)
      take = (way > bar) & (ahead > 1e-9) & (want <= fit - want.gather(1, jb))
      sd = torch.where(take, (torch.add(way, ahead, alpha=0.5) + 0.2) * 0.2, sd)

      # ending moves: a pickup or a depot
      home_now = distance_home.gather(1, current_node)
      ei = torch.cat([pick, ar[None, :H].expand(B, H)], 1)
      ve = torch.cat([vp, allowed[:, :H] & is_depot[:, :H]], 1)
      E = torch.cat([G - dc[:, M:], (-home_now).expand(B, H)], 1)
      E = torch.where(ve, E, -1e3)
      le = torch.where(ve, logits.gather(1, ei), -50.0)
      se = torch.add(E, torch.log1p(le.abs()), alpha=-0.025)
      se = se - se.amax(1, keepdim=True)

      # stop delivering, or go on?
      lead = (le.amax(1, keepdim=True) - ld[:, :1]).clamp(-8.0, 6.0)
      stop = torch.addcmul(E.amax(1, keepdim=True), pack, 1.0 - extra)
      margin = torch.add(W["end_trust"] * lead, stop - V.amax(1, keepdim=True), alpha=15.0)
      margin = margin - closed * torch.add(W["end_room"] * frac, extra, alpha=1.3)
      margin = torch.add(margin + W["end_bias"], start, alpha=-100.0).clamp(-200.0, 200.0)

      score = torch.cat([sd, torch.add(margin, se, alpha=10.0)], 1).clamp(min=-500.0) + 1000.0
      score = torch.where(torch.cat([vd, ve], 1), score, 0.0)
      return (-logits).scatter_add(1, torch.cat([di, ei], 1), score)
