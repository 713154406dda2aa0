//! The cheapest instruction sequence for each mask, and its cost.
