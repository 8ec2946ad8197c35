# Write yes or no after each `allowed:`, and a number after each `cost:`. Leave it null if you
# don't know. Then run the same command with --answers and this file.
version: 1
questions:
- text: |-
    Does your rule allow this plan?
    Route 1: van #1 (tail_lift no)
      stop           goods  pallet
      0001           food   no
      total: 1 stop
  allowed: true
  routes:
  - [0, 1]
  vehicles: [0]
  instance:
    depots: 1
    distance_matrix:
    - [0, 37]
    - [37, 0]
    duration_matrix:
    - [0, 74]
    - [74, 0]
    demand: [0, 230]
    time_windows:
    - [360, 1080]
    - [520, 680]
    service_time: [0, 10]
    goods: [null, food]
    pallet: [null, false]
    note: [null, none]
    ids: [DEPOT, '0001']
    vehicles:
    - {name: van, count: 3, fixed_cost: 60, distance_cost: 0.45, max_trips: 2, loading_time: 20, capacity: 900,
      tail_lift: false}
    - {name: lorry, count: 2, fixed_cost: 120, distance_cost: 0.8, loading_time: 30, capacity: 2400, tail_lift: true}
- text: |-
    Does your rule allow this plan?
    Route 1: van #1 (tail_lift no)
      stop           goods  pallet
      0009           food   yes
      total: 1 stop
  allowed: false
  routes:
  - [0, 1]
  vehicles: [0]
  instance:
    depots: 1
    distance_matrix:
    - [0, 37]
    - [37, 0]
    duration_matrix:
    - [0, 74]
    - [74, 0]
    demand: [0, 230]
    time_windows:
    - [360, 1080]
    - [520, 680]
    service_time: [0, 10]
    goods: [null, food]
    pallet: [null, true]
    note: [null, none]
    ids: [DEPOT, 0009]
    vehicles:
    - {name: van, count: 3, fixed_cost: 60, distance_cost: 0.45, max_trips: 2, loading_time: 20, capacity: 900,
      tail_lift: false}
    - {name: lorry, count: 2, fixed_cost: 120, distance_cost: 0.8, loading_time: 30, capacity: 2400, tail_lift: true}
- text: |-
    Does your rule allow this plan?
    Route 1: van #1 (tail_lift no)
      stop            goods      pallet
      0006            chemicals  no
      0001            food       no
      total: 2 stops
  allowed: false
  routes:
  - [0, 2, 1]
  vehicles: [0]
  instance:
    depots: 1
    distance_matrix:
    - [0, 20, 22]
    - [20, 0, 5]
    - [22, 5, 0]
    duration_matrix:
    - [0, 40, 44]
    - [40, 0, 10]
    - [44, 10, 0]
    demand: [0, 440, 50]
    time_windows:
    - [360, 1080]
    - [360, 690]
    - [360, 700]
    service_time: [0, 13, 10]
    goods: [null, food, chemicals]
    pallet: [null, false, false]
    note: [null, none, 'Low bridge, come from the north']
    ids: [DEPOT, '0001', '0006']
    vehicles:
    - {name: van, count: 3, fixed_cost: 60, distance_cost: 0.45, max_trips: 2, loading_time: 20, capacity: 900,
      tail_lift: false}
    - {name: lorry, count: 2, fixed_cost: 120, distance_cost: 0.8, loading_time: 30, capacity: 2400, tail_lift: true}
