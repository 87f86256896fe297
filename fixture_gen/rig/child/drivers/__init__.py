"""Ways to run a case. Each module has `run(job)`, and a case names its module in `driver`."""
