"""Each kind of job, without Prefect."""
