"""Read by the workers that tests start, so that they know the tests' own tasks."""

imports = ["tests.jobs.example_tasks", "tests.faults.driving"]
