"""Building tours: a policy chooses among the nodes that a mask allows."""
