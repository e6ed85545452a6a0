"""How work runs: progress, threads and shared results. No mathematics."""
