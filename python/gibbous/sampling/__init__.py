"""What every sampler shares: its settings, its chains and their diagnostics."""
