"""Speed and memory benchmarks. Those against other libraries need the `peers` extra."""
