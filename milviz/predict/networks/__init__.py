"""Neural networks on bags: BP-MIP, MIL-GCC and attention MIL, on one training loop."""
